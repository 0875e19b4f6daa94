"""Why two commits' cases cannot be compared."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from dashboard.insights.queries.lanes import Standing, lanes_by_variant
from dashboard.insights.queries.points import Point
from dashboard.insights.queries.refs import ChangeRef, refs_at
from opcheck.core.verdict import Verdict


class Cause(StrEnum):
    NOT_RUN = "not_run"
    PENDING = "pending"
    NO_IMPORT = "no_import"
    NO_RESULTS = "no_results"
    NOTHING_SHARED = "nothing_shared"
    SAME_FORK = "same_fork"


@dataclass(frozen=True)
class Obstacle:
    cause: Cause
    variants: list[str]
    change: ChangeRef | None = None
    """The side that it lies with, unless it lies with both."""
    reason: str = ""
    """As the change's check gives it."""
    nearest: ChangeRef | None = None
    """The latest change before that side whose cases ran."""


def has_cases(standing: Standing | None) -> bool:
    return standing is not None and any(each.imports for each in standing.readings)


def obstacles_at(
    point: Point, change: ChangeRef, standings: Mapping[str, Standing], variants: Sequence[str]
) -> Iterator[Obstacle]:
    """For those of the variants whose cases did not run at this side."""
    lacking = [name for name in variants if not has_cases(standings.get(name))]
    if not lacking:
        return
    checks = list(
        point.change.checks.exclude(verdict=Verdict.NOT_RUN).only("change", "variant", "verdict", "reason")
    )
    alike = defaultdict(list)
    for name in lacking:
        own = [check for check in checks if check.variant == name]
        if pending := [check for check in own if check.verdict == Verdict.PENDING]:
            alike[Cause.PENDING, pending[0].reason].append(name)
        elif name in standings:
            alike[Cause.NO_IMPORT, ""].append(name)
        else:
            alike[(Cause.NO_RESULTS, own[0].reason) if own else (Cause.NOT_RUN, "")].append(name)
    nearest = _nearest(point)
    yield from (Obstacle(cause, names, change, reason, nearest) for (cause, reason), names in alike.items())


def _nearest(point: Point) -> ChangeRef | None:
    if (place := point.landed) is None:
        return None
    earlier = (
        lane.readings.filter(position__lt=place.position, imports=True).order_by("-position")
        for lanes in lanes_by_variant(place.branch).values()
        for lane in lanes
    )
    positions = sorted(at for each in earlier for at in each.values_list("position", flat=True)[:1])
    return next(iter(refs_at(place.branch, positions[-1:]).values()), None)
