"""Tracing what an ingest brings at once, and now and then whatever else is untraced."""

import logging

from celery import current_app, shared_task, signature
from django.dispatch import receiver

from changes.git import GitError
from dashboard.lineage.archive import StoredArchive
from dashboard.lineage.updating import trace_history, trace_pull
from dashboard.models import Branch, PullRequest, Repository
from dashboard.signals import branch_updated

PERIOD_SECONDS = 300

logger = logging.getLogger(__name__)


@shared_task
def trace_untraced() -> None:
    """Histories that were stored before lineage was, and open pull requests that nobody has looked at."""
    for repository in Repository.objects.all():
        unread = repository.pull_requests.filter(
            state=PullRequest.State.OPEN, current__isnull=False, current__traced=None
        )
        _catch_up(repository, list(unread.values_list("current", flat=True)))


@receiver(branch_updated)
def _trace_now(branch: Branch, **_: object) -> None:
    """Not in a task: `opwatch ingest` needs no worker."""
    _catch_up(branch.repository, [])


def _catch_up(repository: Repository, proposed: list[int]) -> None:
    archive = StoredArchive(repository)
    try:
        trace_history(archive)
        for entry in archive.entries(proposed).values():
            trace_pull(archive, entry)
    except GitError as error:
        logger.info("The lineage of %s waits: %s", repository, error)


current_app.add_periodic_task(PERIOD_SECONDS, signature(f"{__name__}.trace_untraced"), expires=PERIOD_SECONDS)
