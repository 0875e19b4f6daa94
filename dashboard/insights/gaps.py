"""Holding a reading against the results before it, which may be many changes older."""

from dashboard.insights.models import Breakage, Lane, Reading
from dashboard.insights.queries.lanes import Standing, differing, standings
from opcheck.core.report import Status
from opcheck.core.verdict import got_worse


def note_gaps(lane: Lane, position: int) -> None:
    """Results come in any order, so the next whole reading after `position` is looked at anew."""
    readings = lane.readings.filter(imports=True)
    following = readings.filter(narrowed=False, position__gt=position).order_by("position")[:1]
    for reading in [*readings.filter(position=position), *following]:
        reading.breakages.filter(blamed=False).delete()
        for before in standings({lane.variant: [lane]}, reading.position - 1):
            _note_moves(before, reading)


def _note_moves(before: Standing, reading: Reading) -> None:
    """Note the cases that got worse with nobody to blame, as among changes that were not run.

    Without this, an old culprit would answer for a case that has since been fixed and broken again.
    """
    latest, now = before.latest, Standing(before.variant, [], [reading])
    moved: dict[str, tuple[Status, Status]] = {}
    unsettled: dict[str, tuple[Status, int]] = latest.unsettled
    if len(before.readings) > 1 or (latest.cases_id, latest.statuses) != (reading.cases_id, reading.statuses):
        old, new = differing(before, now)
        moved = {
            id: (was, status)
            for id, status in new.statuses.items()
            if (was := before.last_unwell.get(id, old.statuses[id])) is not status
        }
        unsettled = {id: own for id, own in before.unsettled.items() if now.unwell.get(id) is Status.SKIPPED}
        unsettled |= {
            id: (was, before.last_run(id))
            for id, (was, status) in moved.items()
            if status is Status.SKIPPED and (was.fails or was is Status.IMPRECISE)
        }
    worse = {id: pair for id, pair in moved.items() if got_worse(*pair)}
    blamed = set(reading.breakages.values_list("case_id", flat=True)) if worse else set()
    Breakage.objects.bulk_create(
        breakage(reading, id, *pair, last_good=before.last_run(id))
        for id, pair in worse.items()
        if id not in blamed
    )
    mends = reading.narrowed and any(got_worse(status, was) for was, status in moved.values())
    if (mends, unsettled) != (reading.mends, reading.unsettled):
        Reading.objects.filter(pk=reading.pk).update(mends=mends, unsettled=unsettled)


def breakage(reading: Reading, case_id: str, was: str, status: str, last_good: int | None = None) -> Breakage:
    return Breakage(
        reading=reading,
        lane_id=reading.lane_id,
        position=reading.position,
        case_id=case_id,
        was=was,
        status=status,
        blamed=last_good is None,
        last_good=last_good,
    )
