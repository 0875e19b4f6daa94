from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.db import connection

from dashboard.models import Change, PullRequest
from tests.dashboard.world import change_at, ingest


def test_an_upgrade_names_the_pull_requests_of_stored_trailers_as_an_ingest_does(repo):
    repo.commit("Start")
    sha = repo.commit("Sum faster\n\nPull Request resolved: https://github.example/owner/project/pull/12")
    ingest(repo)

    def stored():
        change = change_at(sha)
        return str(change), change.kind, change.pull_request.title

    assert stored() == ("#12", "squash", "Sum faster")
    Change.objects.update(pull_request=None, kind="push")
    PullRequest.objects.all().delete()
    migration = import_module("dashboard.migrations.0016_pulls_named_by_trailers")
    migration.name_pulls(apps, SimpleNamespace(connection=connection))
    assert stored() == ("#12", "squash", "Sum faster")
