"""Which doubtful cases are repeated, how often and with what time limit, until each is decided."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

from opcheck.core.confirm import (
    FIRST_REPEATS,
    FURTHER_REPEATS,
    Repeats,
    claims_about,
    doubtful,
    settle,
    varies,
)
from opcheck.core.report import Report, Status
from opcheck.core.verdict import Comparison, Move, MovedCase, was_given_up

REPEATS = (FIRST_REPEATS, FURTHER_REPEATS, 40, 80)
"""In each of a case's rounds, on each side."""
TIME_MARGIN = 4
"""A timeout counts where the other side answered this many times sooner, on the same runner."""
PATIENCE = 10
"""Where it did not, the op's cases are repeated with this many times the limit."""
_FROM_LOAD = (Status.TIMEOUT, Status.CRASH, Status.SKIPPED)


@dataclass(frozen=True)
class Round:
    """On one runner: for each of `turns`, the cases that many times at the baseline, and then at the head."""

    number: int
    ids: tuple[str, ...]
    turns: tuple[int, ...]
    patience: int
    """The factor on a case's time limit."""


Played = tuple[Sequence[Report], Sequence[Report]]
"""The baseline's reports and the head's, one a turn."""


def confirmed(first: Comparison, case_timeout: float, play: Callable[[Round], Played]) -> Comparison:
    """`first`, once its doubtful cases have been repeated. The same reports lead to the same rounds."""
    leaders = _leaders(first)
    trial = _Trial(case_timeout, play)
    trial.repeat([case for case in doubtful(first) if case.id not in leaders])
    spared = {id: leader for id, leader in leaders.items() if _always_hangs(leader, trial.repeats)}
    trial.repeat([case for case in doubtful(first) if case.id in leaders and case.id not in spared])

    repeated = replace(first, cases=tuple(case for case in first.cases if case.id not in spared))
    settled = settle(repeated, trial.repeats)
    cases = {case.id: case for case in settled.cases}
    for case in (case for case in first.cases if case.id in spared):
        note = f"Not repeated: {spared[case.id].id} was, and hung every time."
        move = Move.FAILS_OTHERWISE if was_given_up(case.before) else case.move
        cases[case.id] = replace(case, move=move, note=case.note or note)
    return replace(settled, cases=tuple(cases[case.id] for case in first.cases if case.id in cases))


@dataclass
class _Trial:
    case_timeout: float
    play: Callable[[Round], Played]
    base: dict[str, list[Status]] = field(default_factory=lambda: defaultdict(list))
    head: dict[str, list[Status]] = field(default_factory=lambda: defaultdict(list))
    played: Counter[str] = field(default_factory=Counter)
    slow_ops: set[str] = field(default_factory=set)
    rounds: int = 0

    @property
    def repeats(self) -> Repeats:
        return Repeats(self.base, self.head)

    def repeat(self, cases: Sequence[MovedCase]) -> None:
        while cases := list(filter(self._is_open, cases)):
            stage = min(map(self._stage, cases))
            self._round([case for case in cases if self._stage(case) == stage], *stage)

    def _stage(self, case: MovedCase) -> tuple[int, bool]:
        return self.played[case.id], case.after.op in self.slow_ops

    def _round(self, cases: Sequence[MovedCase], played: int, slow: bool) -> None:
        # A busy spell must not fall on one side alone. Each turn costs a start of the framework.
        turns = 1 + any(side.status in _FROM_LOAD for case in cases for side in (case.before, case.after))
        ids, times = tuple(case.id for case in cases), (REPEATS[played] // turns,) * turns
        reports = self.play(Round(self.rounds, ids, times, PATIENCE if slow else 1))
        self.rounds += 1
        void = set() if slow else _too_slow(reports, self.case_timeout) & {case.after.op for case in cases}
        self.slow_ops |= void
        seen = Repeats.of(*([_spelled_out(each, times[0]) for each in side] for side in reports))
        for case in (case for case in cases if case.after.op not in void):
            self.base[case.id] += seen.base.get(case.id, ())
            self.head[case.id] += seen.head.get(case.id, ())
            self.played[case.id] += 1

    def _is_open(self, case: MovedCase) -> bool:
        played, slow = self._stage(case)
        if not played:
            return True
        claims = claims_about(case, self.repeats)
        if played == len(REPEATS) or not claims or claims[0].holds:
            return False
        if played == 1 and not slow:
            return varies(case, self.repeats)
        return any(claim.would_hold(1 + sum(REPEATS)) for claim in claims)


def _spelled_out(report: Report, times: int) -> Report:
    """`outcomes` is optional. A case without them had its status each time."""
    cases = (replace(case, outcomes=case.outcomes or (case.status,) * times) for case in report.cases)
    return replace(report, cases=tuple(cases))


def _too_slow(reports: Played, case_timeout: float) -> set[str]:
    """The ops with a case that timed out while neither side was well within the limit."""
    timed_out, brisk = set(), set()
    for side in reports:
        results = [case for report in side for case in report.cases if case.status is not Status.SKIPPED]
        late = {case.id for case in results if Status.TIMEOUT in (case.status, *case.outcomes)}
        timed_out |= late
        brisk |= {case.id for case in results if case.seconds * TIME_MARGIN <= case_timeout} - late
    return {id.partition("/")[0] for id in timed_out - brisk}


def _leaders(comparison: Comparison) -> dict[str, MovedCase]:
    """A hang costs the whole limit each time. So by id, a like case that is repeated first in its place."""
    cases, leaders = doubtful(comparison), {}
    for side in (attrgetter("before"), attrgetter("after")):
        hung = [case for case in cases if side(case).status is Status.TIMEOUT]
        firsts = {(case.after.op, case.move): case for case in reversed(hung)}
        of_op = {case.after.op: case for case in reversed(hung)}
        for case in hung:
            if (first := firsts[case.after.op, case.move]) is not case:
                leaders[case.id] = first
        for case in cases if hung else ():
            if case.move is Move.NOT_CHECKED and was_given_up(side(case)):
                leaders[case.id] = of_op.get(case.after.op, hung[0])
    return leaders


def _always_hangs(case: MovedCase, repeats: Repeats) -> bool:
    """On the side where it was first seen to, while the other side stays as it was."""
    sides = ((case.before, repeats.base), (case.after, repeats.head))
    return all(set(seen.get(case.id, ())) == {first.status} for first, seen in sides)
