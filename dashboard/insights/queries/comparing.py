"""What changed between two commits?"""

from dataclasses import dataclass

from dashboard.insights.packing import number_of
from dashboard.insights.queries.culprits import Origin, onsets, origins
from dashboard.insights.queries.lanes import (
    Standing,
    differing,
    lanes_by_variant,
    own_standings,
    shared_cases,
    standings,
)
from dashboard.insights.queries.points import Point
from dashboard.insights.queries.refs import ChangeRef, refs_at, refs_by_id
from dashboard.models import Check, Repository
from opcheck.core.report import CaseResult
from opcheck.core.verdict import Move, Verdict, move_of

SPEED_FACTOR = 1.15
"""The two sides were timed on different days, so smaller shifts say nothing."""
ERROR_FACTOR = 1.5
LEAST_ERROR = 0.1
"""Of the bound. Below this, a changed order of summation moves an error severalfold."""
MOST_EVENTS = 30


@dataclass(frozen=True)
class Shift:
    id: str
    variant: str
    before: float
    after: float
    factor: float


@dataclass(frozen=True)
class CaseChange:
    id: str
    variant: str
    move: str
    before: str
    after: str
    origin: Origin | None


@dataclass(frozen=True)
class Sides:
    """Whose results stand for the two commits: the nearest before each, where it has none of its own."""

    variant: str
    base: ChangeRef
    head: ChangeRef
    cases: int
    """Those that both hold."""
    same_platform: bool


@dataclass(frozen=True)
class Difference:
    base: ChangeRef
    head: ChangeRef
    changes: int | None
    """How many lie between, where both are on one branch. Negative if the head is the older."""
    events: list[ChangeRef]
    """The latest regressions and fixes among them."""
    sides: list[Sides]
    cases: list[CaseChange]
    speed: list[Shift]
    errors: list[Shift]


def difference(repository: Repository, base: Point, head: Point) -> Difference:
    before, after = _standings(base), _standings(head)
    pairs = [differing(before[name], new) for name, new in after.items() if name in before]
    latest = [side.latest for pair in pairs for side in pair]
    platforms = dict(
        Check.objects.filter(pk__in=[each.of_id for each in latest]).values_list("pk", "platform")
    )
    changes = refs_by_id(repository, [base.change.pk, head.change.pk, *(each.change_id for each in latest)])
    sides = [
        Sides(
            new.variant,
            changes[old.latest.change_id],
            changes[new.latest.change_id],
            shared_cases(old, new),
            platforms[old.latest.of_id] == platforms[new.latest.of_id],
        )
        for old, new in pairs
    ]
    count, events = _between(base, head)
    return Difference(
        changes[base.change.pk],
        changes[head.change.pk],
        count,
        events,
        sides,
        sorted(
            (case for old, new in pairs for case in _moved(old, new, head)),
            key=lambda case: (list(Move).index(Move(case.move)), case.id),
        ),
        _largest_first([shift for pair in pairs for shift in speed_shifts(*pair)]),
        _largest_first([shift for pair in pairs for shift in error_shifts(*pair)]),
    )


def speed_shifts(old: Standing, new: Standing) -> list[Shift]:
    timed = ((id, old.seconds.get(id), after) for id, after in new.seconds.items())
    shifts = (Shift(id, new.variant, was, now, now / was) for id, was, now in timed if was and now)
    return [each for each in shifts if not 1 / SPEED_FACTOR < each.factor < SPEED_FACTOR]


def error_shifts(old: Standing, new: Standing) -> list[Shift]:
    """Of the cases that work on both sides."""
    shifts = []
    for id, code in new.error_codes.items() - old.error_codes.items():
        was, now = number_of(old.error_codes.get(id, 0)), number_of(code)
        if was is not None and now is not None and old.statuses[id].works and new.statuses[id].works:
            factor = max(now, LEAST_ERROR) / max(was, LEAST_ERROR)
            if not 1 / ERROR_FACTOR < factor < ERROR_FACTOR:
                shifts.append(Shift(id, new.variant, was, now, factor))
    return shifts


def _largest_first(shifts: list[Shift]) -> list[Shift]:
    return sorted(shifts, key=lambda each: (-each.factor, each.id, each.variant))


def _standings(point: Point) -> dict[str, Standing]:
    place = point.landed
    found = (
        standings(lanes_by_variant(place.branch), place.position) if place else own_standings(point.change)
    )
    return {each.variant: each for each in found}


def _moved(old: Standing, new: Standing, head: Point) -> list[CaseChange]:
    moves = {
        id: move
        for id, status in new.statuses.items() - old.statuses.items()
        if id in old.statuses
        and (move := move_of(CaseResult(id, old.statuses[id]), CaseResult(id, status)))
        and move is not Move.ALREADY_FAILING
    }
    worse = {id: new.statuses[id] for id, move in moves.items() if move is Move.REGRESSED}
    blame: dict[str, Origin] = {}
    if worse and new.lanes and head.place:
        found = onsets(new.lanes, worse, new.latest.position)
        places = origins(head.place.branch, set(found.values()))
        blame = {id: places[onset] for id, onset in found.items()}
    return [
        CaseChange(id, new.variant, move, old.statuses[id], new.statuses[id], blame.get(id))
        for id, move in moves.items()
    ]


def _between(base: Point, head: Point) -> tuple[int | None, list[ChangeRef]]:
    if not (base.landed and head.landed) or base.landed.branch_id != head.landed.branch_id:
        return None, []
    low, high = sorted((base.landed.position, head.landed.position))
    judged = head.landed.branch.verdicts.filter(position__gt=low, position__lte=high).order_by("-position")
    positions = sorted(
        at
        for verdict in (Verdict.REGRESSION, Verdict.FIXED)
        for at in judged.filter(verdict=verdict).values_list("position", flat=True)[:MOST_EVENTS]
    )[::-1][:MOST_EVENTS]
    events = refs_at(head.landed.branch, positions)
    return head.landed.position - base.landed.position, [events[at] for at in positions]
