"""Fuzzing, the full tier, and on a GPU the large one, once a night on each branch that has moved.

The changes since the last night are one batch. Only the newest has a check, until something has moved.
"""

from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from dashboard.judging import fuzzing, tiers
from dashboard.judging.backlog import work_through
from dashboard.judging.requests import open_check
from dashboard.judging.verdicts import advance
from dashboard.models import Branch, Check
from dashboard.queue.locks import lock_repository
from opcheck.core.selection import Tier

MOST_CHANGES = 500
"""In one night's batch."""


def run_due() -> None:
    work_through(Branch.objects.filter(repository__watched=True).select_related("repository"), _run_variants)


def _run_variants(branch: Branch) -> None:
    if (hour := branch.repository.config.nightly_hour) < 0:
        return
    now = timezone.now()
    night = now.replace(hour=hour, minute=0, second=0, microsecond=0)
    if night > now:
        night -= timedelta(days=1)
    for variant in branch.repository.recipes:
        for tier in tiers.nightly(branch.repository, variant):
            _run(branch, variant, tier, night)


@transaction.atomic
def _run(branch: Branch, variant: str, tier: Tier, night: datetime) -> None:
    lock_repository(branch.repository_id)
    recent = branch.placements.filter(position__gte=branch.length - MOST_CHANGES).order_by("-position")
    changes = [each.change for each in recent.exclude(change__base="").select_related("change__head")]
    checks = Check.objects.filter(change__in=changes, variant=variant, keyword="", scope="")
    # Old history has no check, and what came after the hour belongs to the next night.
    seen = set(checks.filter(tier=Tier.QUICK, first_asked_at__lt=night).values_list("change", flat=True))
    newest = next((at for at, change in enumerate(changes) if change.pk in seen), None)
    if newest is None:
        return
    tip = changes[newest]
    alike = checks.filter(tier=tier)
    if alike.filter(change=tip).exists():
        return
    # One that a person asked for says nothing about the changes before its own.
    nightly = set(alike.filter(asked_by="").values_list("change", flat=True))
    last_night = next((at for at in range(newest, len(changes)) if changes[at].pk in nightly), newest)
    check = Check(change=tip, variant=variant, tier=tier)
    if tier is Tier.FULL and not fuzzing.fuzz_before(check):
        return
    open_check(check, "")
    if last_night - newest > 1:
        check.batch = [change.head.sha for change in reversed(changes[newest : last_night + 1])]
        check.save(update_fields=["batch"])
    advance(check.pk)
