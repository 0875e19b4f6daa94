"""Asking for rechecks as results come in, and taking in theirs. judging/rechecks.py has the rule."""

from collections.abc import Iterable, Iterator

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from dashboard.insights import recording
from dashboard.insights.layouts import layout_of
from dashboard.insights.models import Lane, Reading, Recheck
from dashboard.insights.packing import worst_status
from dashboard.insights.queries.health import known_failures
from dashboard.insights.queries.lanes import standings
from dashboard.judging import rechecks
from dashboard.judging.verdicts import withdraw
from dashboard.models import Attempt, Run
from dashboard.queue.locks import lock_repository
from opcheck.core.report import Status
from opcheck.core.selection import Tier


def ask_after(news: Iterable[Reading]) -> None:
    """At a new change that has passed through the quick tier, and at the latest one that has.

    The night's results may come when the branch has moved on. Old history that someone asks for gets none.
    """
    for reading in news:
        if reading.placement is None:
            continue
        lanes = list(Lane.objects.filter(branch=reading.lane.branch_id, variant=reading.lane.variant))
        if len(lanes) > 1:
            own = Reading.objects.filter(narrowed=False, inferred=False, baseline=False, imports=True)
            quick = own.filter(lane__in=[lane for lane in lanes if lane.tier == Tier.QUICK])
            for each in {*quick.filter(pk=reading.pk, of__asked_by=""), *quick.order_by("-position")[:1]}:
                _ask_at(each, lanes)


@transaction.atomic
def _ask_at(quick: Reading, lanes: list[Lane]) -> None:
    lock_repository(lanes[0].repository_id)
    if not (Reading.objects.filter(pk=quick.pk).exists() and quick.placement):
        return  # it was replaced meanwhile, and its successor asks
    [standing] = standings({lanes[0].variant: lanes}, quick.position)
    statuses, onsets = known_failures(standing)
    ops = {
        op
        for op, part in layout_of(quick.cases_id).ops.items()
        if worst_status(quick.statuses[part]) is not Status.SKIPPED
    }
    for lane in lanes:
        failures = [
            rechecks.KnownFailure(id, standing.last_run(id), id in onsets)
            for id in statuses
            if standing.source_of(id).lane_id == lane.pk
        ]
        if not (failures and rechecks.can_recheck(quick.of, Tier(lane.tier))):
            continue
        earlier = Recheck.objects.filter(lane=lane, placement=quick.placement)
        asked = {id for ids in earlier.values_list("run__case_ids", flat=True) for id in ids}
        if ids := rechecks.choose_cases(failures, quick.position, ops, asked):
            Recheck.objects.create(
                lane=lane,
                placement=quick.placement,
                follows=quick.of,
                run=rechecks.queue_recheck(quick.of, Tier(lane.tier), ids),
                deadline=quick.of.change.repository.deadline(),
            )


def reopen(run: Run) -> bool:
    """Have the run's rechecks read, also after a rerun. False if it has none."""
    return bool(run.rechecks.update(deadline=timezone.now()))


def read_ended() -> Iterator[None]:
    """One at each step. A recheck that no runner took by its deadline is withdrawn."""
    unread = Recheck.objects.filter(deadline__isnull=False)
    unread = unread.exclude(run__attempts__state=Attempt.State.RUNNING)
    due = Q(deadline__lte=timezone.now()) | Q(run__result__isnull=False)
    for recheck in unread.filter(due).select_related("lane").order_by("id"):
        recording.read_recheck(recheck)
        with transaction.atomic():
            lock_repository(recheck.lane.repository_id)
            if recheck.run.result_id is None:
                withdraw([recheck.run], "")
            unread.filter(pk=recheck.pk, deadline=recheck.deadline).update(deadline=None)
        yield
