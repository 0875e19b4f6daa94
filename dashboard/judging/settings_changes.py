"""Checks that wait for a runner which only an earlier version of the settings asked for."""

import functools

from django.db import transaction

from dashboard.judging import platforms
from dashboard.judging.backlog import work_through
from dashboard.judging.requests import check_change, is_outdated, open_check
from dashboard.judging.verdicts import WAITING, advance, sum_up, withdraw
from dashboard.models import Check, Repository
from dashboard.models.checks import TOUCHED
from dashboard.queue.locks import lock_repository
from opcheck.core.selection import Selection, Tier
from opcheck.core.verdict import Verdict


def follow_all() -> None:
    unserved = (
        Check.objects.filter(verdict=Verdict.PENDING).exclude(reason=WAITING).exclude(setup__backend="")
    )
    work_through(Repository.objects.filter(pk__in=unserved.values("setup__repository")), follow_settings)


@transaction.atomic
def follow_settings(repository: Repository) -> None:
    """Ask them again under today's. One that a runner can serve is left to finish as it was asked."""
    if not (recipes := repository.recipes):
        return
    lock_repository(repository.pk)
    pending = Check.objects.filter(setup__repository=repository, verdict=Verdict.PENDING)
    serving = functools.cache(platforms.serving)
    for check in pending.exclude(setup__backend="").select_related("setup__repository", "change"):
        check.change.repository = repository
        if (check.variant in recipes and not is_outdated(check)) or serving(check.setup, check.tier):
            continue
        if not pending.filter(pk=check.pk).exists():  # judging another has settled it
            continue
        if check.variant in recipes:
            open_check(check, check.asked_by)
            advance(check.pk)
        else:
            _replace(check)


def _replace(check: Check) -> None:
    """Its variant is gone. The change is asked the same under the variants that it lacks."""
    change, runs = check.change, list(check.runs.all())
    check.delete()
    withdraw(runs, "")
    if not check.asked_by:
        check_change(change)
    elif check.scope != TOUCHED:
        ops = tuple(check.only_ops) if check.scope else ()
        check_change(change, Selection(Tier(check.tier), check.keyword, ops=ops))
    sum_up(change)
