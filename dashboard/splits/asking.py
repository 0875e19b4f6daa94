"""Deciding that a change is to be split."""

from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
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


def stored_splits() -> QuerySet[Split]:
    return Split.objects.select_related("proof", "trace").defer("plan", "plan_file")


def pending_under(limits: Limits) -> dict[str, Any]:
    """The fields of a split that has just been asked for."""
    return {
        "state": Split.State.PENDING,
        "asked_at": timezone.now(),
        "under_files": limits.files,
        "under_lines": limits.added_lines,
    }


def is_due(split: Split, limits: Limits) -> bool:
    """To be made again."""
    overdue = split.state != Split.State.DONE and timezone.now() - split.asked_at > RETRY_AFTER
    return overdue or split.limits != limits


def ask(change: Change, limits: Limits) -> tuple[Split, bool]:
    """The change's split, and whether it falls to the caller to have it made."""
    fresh = pending_under(limits)
    split, ours = stored_splits().get_or_create(change=change, defaults=fresh)
    if is_due(split, limits):
        ours = bool(Split.objects.filter(pk=split.pk, asked_at=split.asked_at).update(**fresh))
        split.refresh_from_db()
    split.change = change
    return split, ours


def ask_for_plan(change: Change) -> bool:
    """A split that the first release stored has no plan. To be built on, it is made anew."""
    planless = Split.objects.filter(pk=change.pk, state=Split.State.DONE, plan__isnull=True)
    return bool(planless.update(state=Split.State.PENDING, asked_at=timezone.now()))
