"""What is flaky or muted?"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from dashboard.insights.models import Lane, Reading
from dashboard.insights.queries.mutes import Muting, mute_of, mutes_in_force
from dashboard.insights.queries.refs import ChangeRef, refs_by_id
from dashboard.models import CaseMove, Repository
from opcheck.core.verdict import Move

RECENT = 300
"""A rate is taken over this many of the latest checks of each branch, and as many of proposed changes."""
MOST_LISTED = 100


@dataclass(frozen=True)
class FlakyCase:
    id: str
    variant: str
    times: int
    checks: int
    rate: float
    last_seen: ChangeRef
    note: str
    mute: Muting | None


@dataclass(frozen=True)
class Flakiness:
    cases: list[FlakyCase]
    """The flakiest first."""
    unlisted: int
    mutes: list[Muting]


def flakiness(repository: Repository) -> Flakiness:
    checks: dict[tuple[str, str], set[int]] = defaultdict(set)
    seen: dict[tuple[str, str], dict[int, tuple[int, str, str]]] = defaultdict(dict)
    for lane in repository.lanes.all():
        recent = _own_runs(lane)[:RECENT]
        checks[lane.variant, lane.tier].update(recent.values_list("of", flat=True))
        moves = CaseMove.objects.filter(found_by__in=recent.values("of"), move=Move.FLAKY)
        for id, check, change, note in moves.values_list("case_id", "found_by", "found_by__change", "note"):
            seen[id, lane.variant][check] = change, note, lane.tier

    def out_of(key: tuple[str, str]) -> int:
        return sum(len(checks[key[1], tier]) for tier in {tier for _, _, tier in seen[key].values()})

    listed = sorted(seen, key=lambda key: (-len(seen[key]) / out_of(key), key))[:MOST_LISTED]
    latest = {key: max(seen[key].values()) for key in listed}
    changes = refs_by_id(repository, (change for change, _, _ in latest.values()))
    mutes = mutes_in_force(repository)
    cases = [
        FlakyCase(
            *key,
            times=len(seen[key]),
            checks=out_of(key),
            rate=len(seen[key]) / out_of(key),
            last_seen=changes[change],
            note=note,
            mute=mute_of(mutes, *key),
        )
        for key, (change, note, _) in latest.items()
    ]
    return Flakiness(cases, len(seen) - len(listed), mutes)


def known_flaky(repository: Repository, variant: str, readings: Iterable[Reading]) -> set[str]:
    """The cases that are flaky of late, or were so in the checks up to any of `readings`."""
    ends = {(each.lane_id, each.position) for each in readings}
    found_by = Q(pk__in=[])
    for lane in repository.lanes.filter(variant=variant):
        own = _own_runs(lane)
        for stretch in (own, *(own.filter(position__lte=at) for pk, at in ends if pk == lane.pk)):
            found_by |= Q(found_by__in=stretch.values("of")[:RECENT])
    return set(CaseMove.objects.filter(found_by, move=Move.FLAKY).values_list("case_id", flat=True))


def _own_runs(lane: Lane) -> QuerySet[Reading]:
    return lane.readings.filter(inferred=False, baseline=False, recheck=None).order_by("-position")
