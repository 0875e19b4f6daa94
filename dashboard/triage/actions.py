"""What can be done to a finding or a follow-up."""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from dashboard.models import PullRequest
from dashboard.queue.locks import lock_repository
from dashboard.triage.models import Dismissal, FollowUp
from dashboard.triage.review_status import restate
from dashboard.triage.signals import triage_changed

PERMISSION = "triage.triage"


@transaction.atomic
def dismiss(pull: PullRequest, keys: Iterable[str], by: str) -> None:
    lock_repository(pull.repository_id)
    Dismissal.objects.bulk_create(
        [Dismissal(pull=pull, key=key, change_id=pull.current_id, by=by) for key in keys],
        ignore_conflicts=True,
    )
    _announce(pull)


@transaction.atomic
def restore(pull: PullRequest, key: str) -> None:
    lock_repository(pull.repository_id)
    pull.dismissals.filter(key=key).delete()
    _announce(pull)


def close(followup: FollowUp, by: str) -> None:
    if followup.closed_at is None:
        _amend(followup, closed_at=timezone.now(), closed_by=by)


def close_with(followup: FollowUp, change_id: int) -> None:
    """The change took away the finding behind it."""
    _amend(followup, closed_at=timezone.now(), closed_with=change_id)


def reopen(followup: FollowUp) -> None:
    """One that closed with its finding was about more than that, and now waits for a person."""
    detached = {"finding": None} if followup.closed_with_id else {}
    _amend(followup, closed_at=None, closed_by="", closed_with=None, **detached)


@transaction.atomic
def _amend(followup: FollowUp, **fields: object) -> None:
    lock_repository(followup.pull.repository_id)
    FollowUp.objects.filter(pk=followup.pk).update(**fields)
    reminded = PullRequest.objects.filter(reminders__followup=followup, state=PullRequest.State.OPEN)
    for pull in (followup.pull, *reminded):
        triage_changed.send(FollowUp, pull=pull)


def _announce(pull: PullRequest) -> None:
    restate(pull.pk)
    triage_changed.send(Dismissal, pull=pull)
