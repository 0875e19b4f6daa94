"""Deciding that a change is to be split."""

from datetime import timedelta

from django.utils import timezone

from changes.split.stack import Limits
from dashboard.models import Change, Repository
from dashboard.splits.models import Split

RETRY_AFTER = timedelta(minutes=10)
"""A split that failed, or whose task was lost, is tried again when it is next looked at."""


def limits_of(repository: Repository) -> Limits:
    return Limits(repository.config.split.files, repository.config.split.added_lines)


def can_split(change: Change) -> bool:
    return bool(change.base and change.file_count)


def is_huge(change: Change, limits: Limits) -> bool:
    return can_split(change) and not limits.admit(change.file_count or 0, change.added)


def ask(change: Change, limits: Limits) -> tuple[Split, bool]:
    """The change's split, and whether it falls to the caller to have it made."""
    now = timezone.now()
    fresh = {
        "state": Split.State.PENDING,
        "asked_at": now,
        "under_files": limits.files,
        "under_lines": limits.added_lines,
    }
    splits = Split.objects.select_related("proof", "trace").defer("plan", "plan_file")
    split, ours = splits.get_or_create(change=change, defaults=fresh)
    overdue = split.state != Split.State.DONE and now - split.asked_at > RETRY_AFTER
    if overdue or split.limits != limits:
        ours = bool(Split.objects.filter(pk=split.pk, asked_at=split.asked_at).update(**fresh))
        split.refresh_from_db()
    split.change = change
    return split, ours


def ask_for_plan(change: Change) -> bool:
    """A split that the first release stored has no plan. To be built on, it is made anew."""
    planless = Split.objects.filter(pk=change.pk, state=Split.State.DONE, plan__isnull=True)
    return bool(planless.update(state=Split.State.PENDING, asked_at=timezone.now()))
