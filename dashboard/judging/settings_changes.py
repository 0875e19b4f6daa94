"""Checks that wait for a runner which only an earlier version of the settings asked for."""

import functools

from django.db import transaction

from dashboard.judging import platforms
from dashboard.judging.requests import check_change, open_check
from dashboard.judging.verdicts import advance, sum_up, withdraw
from dashboard.models import Check, Repository
from dashboard.models.checks import TOUCHED
from dashboard.queue.locks import lock_repository
from opcheck.core.selection import Selection, Tier
from opcheck.core.verdict import Verdict


@transaction.atomic
def follow_settings(repository: Repository) -> None:
    """Ask them again under today's. One that a runner can serve is left to finish as it was asked."""
    if not (recipes := repository.recipes):
        return
    lock_repository(repository.pk)
    pending = Check.objects.filter(setup__repository=repository, verdict=Verdict.PENDING)
    serving = functools.cache(platforms.serving)
    for check in pending.exclude(setup__backend="").select_related("setup__repository", "change"):
        asked_under = check.setup.recipe.model_copy(update={"finds": [], "calls": ""})
        if asked_under == recipes.get(check.variant) or serving(check.setup, check.tier):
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
