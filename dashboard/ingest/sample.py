"""The sample repository, for a first look."""

import shutil

from django.conf import settings
from django.db import transaction

from dashboard.ingest.updating import ingest
from dashboard.judging.requests import check_change
from dashboard.models import Repository
from opcheck.sample import create_history


def add_sample() -> Repository | None:
    """Generate it and queue its changes, on a first start only: a deleted sample stays deleted."""
    path = settings.OPWATCH_HOME / "sample"
    done = path / ".git" / "opwatch-ingested"
    if done.exists() or Repository.objects.filter(name="sample").exists():
        return None
    shutil.rmtree(path, ignore_errors=True)
    create_history(path)
    repository = Repository(name="sample", source=str(path), preset="sample")
    with transaction.atomic():
        ingest(repository, None)
        for change in repository.changes.exclude(base="").order_by("id"):
            check_change(change)
    done.touch()
    return repository
