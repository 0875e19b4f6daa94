"""Finding the part that makes a change's regression, by running the regressed cases over its steps by halves.

As with a check, nothing is remembered but the runs. The halving only names a suspect, which is blamed after
the repeats that any other blame takes.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from dashboard.judging.bisecting import narrow
from dashboard.judging.evaluation import NoAnswer, Waiting
from dashboard.judging.findings import findings
from dashboard.models import Attempt, Check, Run
from dashboard.splits.failures import controls, shows_failed_import, shows_fault
from dashboard.splits.models import Trace
from dashboard.splits.step_runs import StepRuns, obstacle, report_of, spread
from dashboard.splits.steps import Steps
from opcheck.core.report import Report, Status
from opcheck.core.selection import Selection
from opcheck.core.verdict import Move, MovedCase, Verdict

MOST_CASES = 24
"""Of one check's regressed cases."""
REPEATS = 3
"""At each step, so that a race is less likely to be missed there."""
Blamed = TypeVar("Blamed")


def trace(search: Trace, steps: Steps, runs: list[Run]) -> str:
    """Fills in `search.found`, and says what it took. Raises Waiting and NoAnswer."""
    if len(steps.parts) == 1:
        raise NoAnswer("The stack has only one part.")
    checks = steps.split.change.checks.filter(verdict=Verdict.REGRESSION)
    found: list[dict[str, object]] = []
    taken: set[str] = set()
    problems = []
    for check in checks.select_related("setup", "head__run__commit", "base__run__commit"):
        # Deeper tiers and other variants mostly show the same fault again.
        regressed = findings(check).get(Move.REGRESSED, [])
        cases = [case for case in regressed if case.after.op not in taken]
        ops = {case.after.op for case in cases} if regressed else {""} - taken
        if not ops:
            continue
        if why_not := obstacle(check, steps.split):
            problems.append(why_not)
            continue
        taken |= ops
        halving = _Halving(StepRuns(check, runs, search=search, purpose="Halving"), steps)
        blamed = list(halving.cases(spread(cases, MOST_CASES)) if cases else halving.failed_import())
        found += [{"first": good + 1, "last": bad, "cases": ids} for good, bad, ids in blamed]
        problems.append(halving.problem)
    search.found = found
    if not found:
        raise NoAnswer(problems[0] if problems else "The change has no regression.")
    return f"It took {len(set(runs))} runs."


@dataclass
class _Halving:
    runs: StepRuns
    steps: Steps
    tried: dict[int, Attempt] = field(default_factory=dict)
    problem: str = "Its steps cannot run, or fail in another way than the whole change."
    """Why it names no part, if it names none."""

    @property
    def _check(self) -> Check:
        return self.runs.check

    def cases(self, cases: Sequence[MovedCase]) -> Iterator[tuple[int, int, list[str]]]:
        """Each pair of a good step and a bad one, with the cases that get worse between them."""
        ops = {case.after.op for case in cases}
        control_of = controls(ops, report_of(self._check.base), report_of(self._check.head))
        asked = {case.id for case in cases} | {case.id for case in control_of.values()}
        hangs = any(case.after.status is Status.TIMEOUT for case in cases)
        selection = self.runs.only(asked, 1 if hangs else REPEATS)
        suspects = defaultdict(list)
        for case in cases:
            shows = partial(shows_fault, case, control_of.get(case.after.op))
            suspects[self._narrow(selection, shows)].append(case)
        for (good, bad), own in sorted(suspects.items()):
            if ids := self._confirmed(good, bad, partial(self.runs.confirmed, own)):
                yield good, bad, ids

    def failed_import(self) -> Iterator[tuple[int, int, list[str]]]:
        error = report_of(self._check.head).import_error
        selection = self.runs.only(case.id for case in report_of(self._check.base).cases[:1])
        good, bad = self._narrow(selection, partial(shows_failed_import, error))
        if self._confirmed(good, bad, partial(self.runs.stops_importing, selection)):
            yield good, bad, []

    def _narrow(self, selection: Selection, shows: Callable[[Report], bool | None]) -> tuple[int, int]:
        count = len(self.steps.parts)
        assert self._check.base
        assert self._check.head
        self.tried |= {0: self._check.base, count: self._check.head}

        def fails(number: int) -> bool | None:
            if number not in self.tried:
                if len(self.tried) - 2 >= most_steps(count):
                    return None
                run = self.runs.ask(self.steps.at(number), selection, f"step {number} of {count}")
                try:
                    self.tried[number] = self.runs.outcome(run)
                except Waiting:
                    raise Waiting(f"Trying step {number} of {count}.") from None
            return shows(report_of(self.tried[number]))

        return narrow(0, count, fails)

    def _confirmed(self, good: int, bad: int, repeat: Callable[[Attempt, Attempt], Blamed]) -> Blamed | None:
        if (good, bad) == (0, len(self.steps.parts)):
            return None
        self.problem = "The repeats did not bear out that any one part makes it worse."
        try:
            return repeat(self.tried[good], self.tried[bad])
        except Waiting:
            raise Waiting(f"Repeating the cases at steps {good} and {bad}.") from None


def most_steps(parts: int) -> int:
    """One halving takes a third of these. The rest are for other faults, and for steps that cannot tell."""
    return 3 * parts.bit_length()
