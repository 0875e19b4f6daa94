"""Reading what lands on a branch. Older changes are read when someone looks at them."""

from collections.abc import Sequence

from celery import shared_task
from django.dispatch import receiver

from dashboard.models import Branch, Change
from dashboard.signals import branch_updated, change_judged
from dashboard.triage.models import FollowUp, Standing
from dashboard.triage.review_status import restate

MOST_AT_ONCE = 20
"""The latest of a fetch. One that brings hundreds must leave the worker free for judging."""


@shared_task
def read_changes(change_ids: list[int]) -> None:
    from dashboard.triage.reading import try_reading  # the rules' parsers are slow to import

    changes = Change.objects.filter(pk__in=change_ids).select_related("repository", "head", "pull_request")
    for change in changes.order_by("-id"):
        try_reading(change)


@shared_task
def review_followups(branch_id: int) -> None:
    from dashboard.triage import followup_tracking

    if branch := Branch.objects.filter(pk=branch_id).select_related("repository").first():
        followup_tracking.review_followups(branch)


@receiver(branch_updated)
def _read_soon(branch: Branch, news: Sequence[int], **_: object) -> None:
    if news:
        read_changes.delay(list(news[-MOST_AT_ONCE:]))
    if FollowUp.objects.owed(branch.repository).exists():
        review_followups.delay(branch.pk)


@receiver(change_judged)
def _restate_its_pulls(change: Change, **_: object) -> None:
    for pull_id in Standing.objects.filter(pull__current=change).values_list("pk", flat=True):
        restate(pull_id)
