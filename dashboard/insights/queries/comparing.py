"""What changed between two commits?"""

from dataclasses import dataclass, field

from dashboard.insights.queries.culprits import Origin, onsets, origins
from dashboard.insights.queries.flaky import known_flaky
from dashboard.insights.queries.lanes import (
    Standing,
    differing,
    exact_standings,
    lanes_by_variant,
    own_standings,
)
from dashboard.insights.queries.obstacles import Cause, Obstacle, has_cases, obstacles_at
from dashboard.insights.queries.overlap import Overlap, overlap
from dashboard.insights.queries.points import Point
from dashboard.insights.queries.refs import ChangeRef, refs_at, refs_by_id
from dashboard.models import CaseMove, Check, Repository
from dashboard.models.packed_numbers import number_of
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
class OneSided:
    """Cases that are left out, as only one side ran them."""

    ran_at: ChangeRef
    not_at: ChangeRef
    cases: int
    failing: int


@dataclass(frozen=True)
class Sides:
    """A variant on which the two commits were compared."""

    variant: str
    base: ChangeRef
    head: ChangeRef
    cases: int
    """Those that both ran."""
    same_platform: bool
    one_sided: list[OneSided] = field(default_factory=list)
    inferred: list[ChangeRef] = field(default_factory=list)
    """The sides whose results are those of the end of a batch in which no case moved."""


@dataclass(frozen=True)
class Meaning:
    name: str
    """It can mean nothing else."""
    change: ChangeRef


@dataclass(frozen=True)
class Ambiguity:
    side: str
    """base or head"""
    taken: Meaning
    others: list[Meaning]


@dataclass(frozen=True)
class Difference:
    base: ChangeRef
    head: ChangeRef
    changes: int | None
    """How many lie between, where both are on one branch. Negative if the head is the older."""
    events: list[ChangeRef]
    """The latest regressions and fixes among them."""
    sides: list[Sides]
    """Empty where nothing could be compared."""
    cases: list[CaseChange]
    speed: list[Shift]
    errors: list[Shift]
    obstacles: list[Obstacle] = field(default_factory=list)
    """Why the other variants are not compared."""
    ambiguities: list[Ambiguity] = field(default_factory=list)
    forked: list[str] = field(default_factory=list)
    """Tags on no watched branch. For each stands the change at which its line left the first branch."""


def difference(repository: Repository, base: Point, head: Point) -> Difference:
    """Only of results that are the two commits' own."""
    points = {"base": base, "head": head}
    changes = refs_by_id(
        repository, (each.change.pk for point in points.values() for each in (point, *point.namesakes))
    )
    ends = changes[base.change.pk], changes[head.change.pk]
    compared, obstacles = _comparable(repository, base, head, ends)
    checks = Check.objects.filter(pk__in=[side.latest.of_id for *pair, _ in compared for side in pair])
    platforms = dict(checks.values_list("pk", "platform"))
    pairs = [differing(old, new) for old, new, _ in compared]
    count, events = _between(base, head)
    moves = [_moves(old, new) for old, new in pairs]
    blame = _origins([new for _, new in pairs], moves, base, head)

    def meaning(point: Point) -> Meaning:
        return Meaning(point.name, changes[point.change.pk])

    return Difference(
        *ends,
        count,
        events,
        [_sides(old, new, shared, ends, platforms) for old, new, shared in compared],
        sorted(
            (
                case
                for pair, own, blamed in zip(pairs, moves, blame, strict=True)
                for case in _moved(repository, *pair, head, own, blamed)
            ),
            key=lambda case: (list(Move).index(Move(case.move)), case.id),
        ),
        _largest_first([shift for pair in pairs for shift in speed_shifts(*pair)]),
        _largest_first([shift for pair in pairs for shift in error_shifts(*pair)]),
        obstacles,
        [
            Ambiguity(side, meaning(point), [*map(meaning, point.namesakes)])
            for side, point in points.items()
            if point.namesakes
        ],
        [point.name for point in points.values() if point.forked],
    )


def _comparable(
    repository: Repository, base: Point, head: Point, ends: tuple[ChangeRef, ChangeRef]
) -> tuple[list[tuple[Standing, Standing, Overlap]], list[Obstacle]]:
    """A variant that neither side has is passed over, unless all are."""
    enabled = [name for name, variant in repository.config.variants.items() if variant.enabled]
    if base.change == head.change and (base.forked or head.forked):
        return [], [Obstacle(Cause.SAME_FORK, enabled)]
    before, after = _standings(base), _standings(head)
    variants = [name for name in enabled if name in before or name in after] or enabled
    obstacles = [*obstacles_at(base, ends[0], before, variants)]
    if base.change != head.change:
        obstacles += obstacles_at(head, ends[1], after, variants)
    overlaps = {
        name: overlap(before[name], after[name])
        for name in variants
        if has_cases(before.get(name)) and has_cases(after.get(name))
    }
    if empty := [name for name, shared in overlaps.items() if not shared.gave_values]:
        obstacles.append(Obstacle(Cause.NOTHING_SHARED, empty))
    return [(before[name], after[name], own) for name, own in overlaps.items() if own.gave_values], obstacles


def _sides(
    old: Standing,
    new: Standing,
    shared: Overlap,
    ends: tuple[ChangeRef, ChangeRef],
    platforms: dict[int, str],
) -> Sides:
    base, head = ends
    alone = OneSided(base, head, *shared.only_old), OneSided(head, base, *shared.only_new)
    return Sides(
        new.variant,
        base,
        head,
        shared.cases,
        platforms[old.latest.of_id] == platforms[new.latest.of_id],
        [each for each in alone if each.cases],
        [end for end, side in ((base, old), (head, new)) if any(each.inferred for each in side.readings)],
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
        exact_standings(lanes_by_variant(place.branch), place.position)
        if place
        else own_standings(point.change)
    )
    return {each.variant: each for each in found}


def _moves(old: Standing, new: Standing) -> dict[str, Move]:
    return {
        id: move
        for id, status in new.statuses.items() - old.statuses.items()
        if (move := move_of(CaseResult(id, old.statuses[id]), CaseResult(id, status)))
    }


def _moved(
    repository: Repository,
    old: Standing,
    new: Standing,
    head: Point,
    moves: dict[str, Move],
    blame: dict[str, Origin],
) -> list[CaseChange]:
    """A flaky case stays a regression only where repeats have confirmed one between the two."""
    if not moves:
        return []
    if flaky := known_flaky(repository, new.variant, [*old.readings, *new.readings]).intersection(moves):
        at_head = CaseMove.objects.filter(
            found_by__change=head.change, found_by__variant=new.variant, move=Move.REGRESSED
        )
        flaky -= {id for id, origin in blame.items() if not origin.last_good}
        flaky -= set(at_head.values_list("case_id", flat=True))
    return [
        CaseChange(id, new.variant, Move.FLAKY, old.statuses[id], new.statuses[id], None)
        if id in flaky
        else CaseChange(id, new.variant, move, old.statuses[id], new.statuses[id], blame.get(id))
        for id, move in moves.items()
    ]


def _origins(
    sides: list[Standing], moves: list[dict[str, Move]], base: Point, head: Point
) -> list[dict[str, Origin]]:
    """For each variant. What broke before the base does not explain a difference from it."""
    if not (place := head.landed):
        return [{} for _ in sides]
    start = base.landed.position if base.landed and base.landed.branch_id == place.branch_id else -1
    found = []
    for new, own in zip(sides, moves, strict=True):
        worse = {id: new.statuses[id] for id, move in own.items() if move is Move.REGRESSED}
        since = onsets(new.lanes, worse, place.position) if worse else {}
        found.append({id: onset for id, onset in since.items() if onset.position > start})
    places = origins(place.branch, {onset for own in found for onset in own.values()})
    return [{id: places[onset] for id, onset in own.items()} for own in found]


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
