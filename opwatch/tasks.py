"""The installation's own upkeep."""

import logging

from celery import current_task, shared_task
from django.db import transaction
from django.dispatch import receiver

from dashboard.models import Change
from dashboard.queue import logins, wakeups
from dashboard.signals import change_judged
from opcheck.core.verdict import Verdict
from opwatch.operation import retention, task_ages
from opwatch.queues import QUEUES

logger = logging.getLogger(__name__)


@shared_task
def tend_broker() -> None:
    """Makes up for a revocation that did not reach the broker, and for a runner that was deleted."""
    logins.end_revoked()
    wakeups.drop_excess()


@shared_task
def pulse(queue: str) -> None:
    task_ages.note_pulse(QUEUES[queue], current_task.request.get("sent_at"))


@shared_task
def remove_old() -> None:
    retention.remove_old()


@receiver(change_judged)
def _log_verdict(change: Change, **_: object) -> None:
    if change.verdict != Verdict.PENDING and logger.isEnabledFor(logging.INFO):
        about = {"repository": change.repository.name, "commit": change.head.sha, "verdict": change.verdict}
        transaction.on_commit(
            lambda: logger.info("%(repository)s %(commit).10s: %(verdict)s", about, extra=about)
        )
