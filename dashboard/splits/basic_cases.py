"""Holding one step to the basic cases that work at the baseline."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from dashboard.judging.evaluation import NoAnswer, Waiting
from dashboard.judging.findings import findings
from dashboard.models import Attempt, Commit
from dashboard.splits.failures import BASIC, fails_alike, last_line
from dashboard.splits.outcomes import Outcome, StepState
from dashboard.splits.step_runs import StepRuns, report_of
from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.verdict import Move, MovedCase, Verdict

MOST_REPEATED = 12
"""More cases than this do not get worse by chance."""
_NAMED = 3


def basic_cases(base: Report) -> list[str]:
    """For each op, forward and backward, one basic case that works there: in float32 if there is one."""
    basic = [case.id for case in base.cases if case.status.works and case.id.endswith(BASIC)]
    basic.sort(key=lambda id: "/float32/" not in id)
    return sorted({tuple(id.split("/")[:2]): id for id in reversed(basic)}.values())


@dataclass
class StepJudge:
    runs: StepRuns

    @cached_property
    def cases(self) -> list[str]:
        return basic_cases(report_of(self.runs.check.base))

    def outcome(self, step: Commit, name: str) -> Outcome:
        run = self.runs.ask(step, self.runs.only(self.cases), name)
        try:
            return Outcome(*self._judged(self.runs.outcome(run)), run.pk)
        except Waiting:
            return Outcome(StepState.PENDING, "", run.pk)
        except NoAnswer as reason:
            return Outcome(StepState.UNKNOWN, str(reason), run.pk)

    def of_head(self) -> Outcome:
        """The last step is the change itself, which its check has judged."""
        check = self.runs.check
        run = check.head.run_id if check.head else None
        if worse := self._at_head(Move.REGRESSED):
            return Outcome(StepState.REGRESSES, _as_the_change(worse), run)
        if check.verdict == Verdict.INCONCLUSIVE:
            return Outcome(StepState.UNKNOWN, check.reason, run)
        return Outcome(StepState.PROVEN, "", run)

    def _judged(self, attempt: Attempt) -> tuple[StepState, str]:
        base = self.runs.check.base
        assert base
        if attempt.report is None:
            return (
                StepState.FAILS if attempt.state == Attempt.State.FAILED else StepState.UNKNOWN,
                attempt.problem,
            )
        if attempt.report.import_error:
            return StepState.FAILS, f"The framework does not import: {last_line(attempt.report.import_error)}"
        comparison = self.runs.compared(report_of(base), attempt.report)
        at_head, flaky = self._at_head(Move.REGRESSED), self._at_head(Move.FLAKY)
        worse = [case for case in comparison.cases if case.move is Move.REGRESSED and case.id not in flaky]
        shared = {
            case.id for case in worse if case.id in at_head and fails_alike(case.after, at_head[case.id])
        }
        if own := self._lasting([case for case in worse if case.id not in shared], base, attempt):
            return StepState.FAILS, f"{_worse(own)}."
        if comparison.obstacle or comparison.ids(Move.NOT_CHECKED):
            return StepState.UNKNOWN, comparison.reason
        return (StepState.REGRESSES, _as_the_change(shared)) if shared else (StepState.PROVEN, "")

    def _lasting(self, worse: list[MovedCase], base: Attempt, step: Attempt) -> list[str]:
        """A busy runner can make any number of cases time out."""
        if sum(case.after.status is not Status.TIMEOUT for case in worse) > MOST_REPEATED:
            return [case.id for case in worse]
        return self.runs.confirmed(worse, base, step) if worse else []

    def _at_head(self, move: Move) -> dict[str, CaseResult]:
        basic = set(self.cases)
        return {case.id: case.after for case in self._findings.get(move, ()) if case.id in basic}

    @cached_property
    def _findings(self) -> dict[Move, list[MovedCase]]:
        return findings(self.runs.check)


def _worse(ids: Iterable[str]) -> str:
    ops = sorted({id.partition("/")[0] for id in ids})
    more = f" and {len(ops) - _NAMED:,} more ops" * (len(ops) > _NAMED)
    return f"Basic cases get worse in {', '.join(ops[:_NAMED])}{more}"


def _as_the_change(ids: Iterable[str]) -> str:
    return f"{_worse(ids)}, as they do with the whole change."
