"""The sample repository, for a first look."""

import shutil

from django.conf import settings
from django.db import transaction

from dashboard.ingest.updating import ingest
from dashboard.judging.requests import check_change
from dashboard.models import Repository
from opcheck.core.selection import Selection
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
        # As the list shows them, so that its top has verdicts first.
        newest, *older = repository.changes.exclude(base="").order_by("-id")
        check_change(newest)
        for change in older:
            check_change(change, Selection())  # their touched ops would make a first look take minutes
    done.touch()
    return repository
