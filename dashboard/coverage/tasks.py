"""Assessing new changes at once, and old history in the time between."""

import logging
import time
from collections.abc import Sequence

from celery import current_app, shared_task, signature
from django.conf import settings
from django.dispatch import receiver

from changes.git import GitError
from dashboard.coverage.reported_ops import note_reported_ops
from dashboard.models import Attempt, Branch, Change
from dashboard.signals import branch_updated, change_judged
from runner.locks import try_lock

PERIOD_SECONDS = 30
WORK_SECONDS = 15

logger = logging.getLogger(__name__)


@shared_task
def assess_news(branch_id: int) -> None:
    from dashboard.coverage.assessing import assess_branch  # the scan's libraries are slow to import

    if branch := Branch.objects.filter(pk=branch_id).first():
        next(assess_branch(branch), None)


@shared_task
def assess_history() -> None:
    """Each branch gets a batch at least, and no more than that while a run wants the processor."""
    from dashboard.coverage.assessing import assess_branch
    from dashboard.coverage.snapshots import keep_snapshot

    with (settings.OPWATCH_HOME / "coverage.lock").open("w") as lock:
        if not try_lock(lock):
            return
        deadline = time.monotonic() + WORK_SECONDS
        for branch in Branch.objects.select_related("repository"):
            try:
                if branch.tip:
                    keep_snapshot(branch.repository, branch.tip)  # most coverage pages show this one
                for _ in assess_branch(branch):
                    if (
                        time.monotonic() > deadline
                        or Attempt.objects.filter(state=Attempt.State.RUNNING).exists()
                    ):
                        break
            except GitError as error:
                logger.info("Coverage of %s waits: %s", branch.repository, error)


@receiver(branch_updated)
def _assess_soon(branch: Branch, news: Sequence[int], **_: object) -> None:
    if news:
        assess_news.delay(branch.pk)


@receiver(change_judged)
def _note_ops(change: Change, **_: object) -> None:
    note_reported_ops(change)


current_app.add_periodic_task(PERIOD_SECONDS, signature(f"{__name__}.assess_history"), expires=PERIOD_SECONDS)
