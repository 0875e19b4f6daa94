"""Telling a real move from chance, by repeating its case on both sides."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from opcheck.core.evidence import Claim, claims
from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.verdict import NO_VALUES, Comparison, Move, MovedCase, got_worse, moved_case

FIRST_REPEATS = 6
"""The fewest with which a case that always fails on one side, and never on the other, is decided."""
FURTHER_REPEATS = 20
"""For the cases whose outcome varied in the first repeats."""
_DECIDING = (Move.REGRESSED, Move.FIXED)

Outcomes = Mapping[str, Sequence[Status]]


@dataclass(frozen=True)
class Repeats:
    """By case id, every status seen on each side since the first results."""

    base: Outcomes
    head: Outcomes

    @classmethod
    def of(cls, base: Iterable[Report], head: Iterable[Report]) -> "Repeats":
        return cls(_outcomes(base), _outcomes(head))


def doubtful(comparison: Comparison) -> list[MovedCase]:
    """The cases that decide the verdict, or would if one of their first results were a fluke."""
    moves = (*_DECIDING, Move.NOT_CHECKED, Move.FAILS_OTHERWISE)
    return [
        each for each in comparison.cases if each.move in moves and each.before.status != each.after.status
    ]


def varying(comparison: Comparison, repeats: Repeats) -> list[MovedCase]:
    return [case for case in doubtful(comparison) if varies(case, repeats)]


def varies(case: MovedCase, repeats: Repeats) -> bool:
    sides = ((case.before, repeats.base), (case.after, repeats.head))
    return any(len({first.status, *seen.get(case.id, ())} - {Status.SKIPPED}) > 1 for first, seen in sides)


def claims_about(case: MovedCase, repeats: Repeats) -> list[Claim]:
    """The best founded first. None where a side could not be repeated."""
    if not (repeats.base.get(case.id) and repeats.head.get(case.id)):
        return []

    def counted(first: CaseResult, seen: Outcomes) -> list[Status]:
        # A first timeout was held against nothing, and may come from a slower runner.
        tells = first.status not in (Status.TIMEOUT, Status.SKIPPED)
        return [first.status] * tells + list(seen[case.id])

    return claims(counted(case.before, repeats.base), counted(case.after, repeats.head))


def settle(comparison: Comparison, repeats: Repeats) -> Comparison:
    """Keep the moves that the repeats bear out, and call the others flaky."""
    doubted, unrepeated = {case.id for case in doubtful(comparison)}, 0
    cases: list[MovedCase] = []
    for case in comparison.cases:
        if case.id in doubted and claims_about(case, repeats):
            cases += filter(None, [_settle(case, repeats)])
        elif case.id in doubted and case.move in _DECIDING:
            unrepeated += 1
        else:
            cases.append(case)
    obstacle = comparison.obstacle
    if unrepeated:
        obstacle = f"{unrepeated} moved cases could not be repeated."
    elif obstacle == NO_VALUES and any(each.works for seen in repeats.head.values() for each in seen):
        obstacle = ""
    return replace(comparison, cases=tuple(cases), obstacle=obstacle)


def _settle(case: MovedCase, repeats: Repeats) -> MovedCase | None:
    made, base, head = claims_about(case, repeats), repeats.base[case.id], repeats.head[case.id]
    best = made[0]
    note = (
        f"Failed {best.head.bad} of {best.head.tries} times here, "
        f"and {best.base.bad} of {best.base.tries} at the baseline."
    )
    if best.holds:
        seen = (case.after.status, *head)
        after = next(each for each in seen if best.move is Move.FIXED or got_worse(best.before, each))
        return MovedCase(
            best.move, with_status(case.before, best.before), with_status(case.after, after), note
        )
    if not varies(case, repeats):
        steady = moved_case(with_status(case.before, base[0]), with_status(case.after, head[0]))
        if steady is None or base[0] is head[0]:
            return None
        if steady.move not in _DECIDING:
            return steady
    only_here = any(each.move is Move.REGRESSED and each.head.bad and not each.base.bad for each in made)
    return replace(case, move=Move.FLAKY, note=note, suspect=only_here)


def with_status(result: CaseResult, status: Status) -> CaseResult:
    """Where repeats gave another status than this first result, its details no longer apply."""
    return result if result.status is status else CaseResult(result.id, status)


def cleared(base: Report, head: Report, repeats: Iterable[Report]) -> Report:
    """`base`, less the failures that its `repeats` have seen work and that would hide one of `head`'s."""
    working = {id: [each for each in seen if each.works] for id, seen in _outcomes(repeats).items()}
    troubled = {case.id for case in head.cases if not case.status.works}

    def clear(case: CaseResult) -> CaseResult:
        hides = case.status is Status.SKIPPED or (case.status.fails and case.id in troubled)
        if not (hides and working.get(case.id)):
            return case
        return CaseResult(case.id, max(working[case.id], key=lambda status: status.severity))

    return replace(base, cases=tuple(map(clear, base.cases))) if working else base


def mark_flaky(comparison: Comparison, base: Report, head: Report, earlier: Iterable[Report]) -> Comparison:
    """Add the cases that work in `head` but failed in an `earlier` attempt on the same commit."""
    failed = {case_id for case_id, seen in _outcomes(earlier).items() if any(each.fails for each in seen)}
    before = {case.id: case for case in base.cases}
    moved = {case.id: case for case in comparison.cases}
    for case in head.cases:
        regressed = case.id in moved and moved[case.id].move in (Move.REGRESSED, Move.MUTED)
        if case.id in failed and case.status.works and not regressed:
            note = "Failed in an earlier attempt on this same commit."
            moved[case.id] = MovedCase(Move.FLAKY, before.get(case.id, case), case, note)
    return replace(comparison, cases=tuple(moved.values()))


def _outcomes(reports: Iterable[Report]) -> Outcomes:
    seen: dict[str, list[Status]] = defaultdict(list)
    for report in reports:
        for case in report.cases:
            seen[case.id] += [each for each in case.outcomes or [case.status] if each is not Status.SKIPPED]
    return dict(seen)
