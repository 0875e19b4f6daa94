"""The stage is built once, with real commits. Each test's own writes are rolled back."""

from functools import cache

import pytest
from django.test import override_settings

from opwatch.celery import app
from tests.bot.conftest import key_file  # noqa: F401
from tests.bot.forge import Forge
from tests.bot.stand_in import SECRET, StandIn
from tests.databases import empty_tables
from tests.repos import Repo
from tests.site.routes import all_routes
from tests.site.stage import build


@pytest.fixture(scope="package")
def stage(django_db_setup, django_db_blocker, tmp_path_factory, key_file):  # noqa: F811
    folder = tmp_path_factory.mktemp("stage")
    app.conf.update(task_always_eager=True, task_eager_propagates=True, broker_url="memory://")
    with (
        StandIn(Forge(Repo.create(folder / "project"))) as github,
        override_settings(
            OPWATCH_HOME=folder,
            OPWATCH_BROKER_URL="memory://",
            OPWATCH_RUNNER_BROKER_URL="memory://",
            OPWATCH_GITHUB_URL=github.url,
            OPWATCH_GITHUB_API_URL=github.url,
            OPWATCH_GITHUB_WEBHOOK_SECRET=SECRET,
            OPWATCH_GITHUB_APP_ID="1",
            OPWATCH_GITHUB_KEY_FILE=key_file,
            OPWATCH_GITHUB_TOKEN="",
            OPWATCH_LEASE_SECONDS=3600,
            PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        ),
    ):
        try:
            with django_db_blocker.unblock():
                built = build(github, folder)
            yield built
        finally:
            github.shutdown()
            with django_db_blocker.unblock():
                empty_tables()


@pytest.fixture(autouse=True)
def _rolled_back(stage, db):
    pass


@pytest.fixture(scope="package")
def walk(stage):
    """What someone gets from a GET of each route."""

    @cache
    def replies(who):
        client = stage.client(who, raise_request_exception=False)
        return {route: client.get(route.url(stage)) for route in all_routes()}

    return replies


def text_of(reply):
    if not hasattr(reply, "whole"):  # a stream is read once
        reply.whole = reply.getvalue().decode(errors="replace")
    return reply.whole
