"""Telling a real move from chance, by repeating its case on both sides."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from opcheck.core.report import Report, Status
from opcheck.core.verdict import Comparison, Move, MovedCase, got_worse

FIRST_REPEATS = 5
FURTHER_REPEATS = 20
"""For the cases whose outcome varied in the first repeats."""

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
    """The cases that decide the verdict."""
    return [case for case in comparison.cases if case.move in (Move.REGRESSED, Move.FIXED)]


def varying(comparison: Comparison, repeats: Repeats) -> list[MovedCase]:
    return [
        case
        for case in doubtful(comparison)
        if any(status is not case.before.status for status in repeats.base.get(case.id, ()))
        or any(status is not case.after.status for status in repeats.head.get(case.id, ()))
    ]


def settle(comparison: Comparison, repeats: Repeats) -> Comparison:
    """Keep the moves that the repeats bear out, and call the others flaky."""
    settled = {
        case.id: _settle(case, repeats.base[case.id], repeats.head[case.id])
        for case in doubtful(comparison)
        if repeats.base.get(case.id) and repeats.head.get(case.id)
    }
    unrepeated = {case.id for case in doubtful(comparison)} - settled.keys()
    cases = tuple(settled.get(case.id, case) for case in comparison.cases if case.id not in unrepeated)
    obstacle = f"{len(unrepeated)} moved cases could not be repeated." if unrepeated else comparison.obstacle
    return replace(comparison, cases=cases, obstacle=obstacle)


def _settle(case: MovedCase, base: Sequence[Status], head: Sequence[Status]) -> MovedCase:
    def is_bad(status: Status) -> bool:
        return got_worse(case.before.status, status) if case.move is Move.REGRESSED else status.fails

    on_base = sum(map(is_bad, [case.before.status, *base]))
    on_head = sum(map(is_bad, [case.after.status, *head]))
    note = (
        f"Failed {on_head} of {len(head) + 1} times here, and {on_base} of {len(base) + 1} at the baseline."
    )
    # One side must be spotless, and the other must have failed again: a single failure blames nobody.
    clean, failing = (on_base, on_head) if case.move is Move.REGRESSED else (on_head, on_base)
    return replace(case, move=case.move if clean == 0 and failing > 1 else Move.FLAKY, note=note)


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
