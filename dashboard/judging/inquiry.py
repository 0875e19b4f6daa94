"""The steps from a check to its comparison, asking for each run at the point where it is needed.

Nothing is remembered between calls. Whenever a run finishes, the steps are taken again from the top and get
further, so they can be taken twice, in any order, and after any crash.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from dashboard.models import Attempt, Change, Check, Commit, Run
from dashboard.queue import attempts
from opcheck import confirm
from opcheck.report import Report
from opcheck.selection import Selection
from opcheck.verdict import Comparison, MovedCase, compare

MOST_ANCESTORS = 25
"""How far back a baseline is looked for."""


class Waiting(Exception):
    """A run is queued or running."""


class NoAnswer(Exception):
    """The check is inconclusive, for the reason in the message."""


@dataclass
class Inquiry:
    """`runs`, `head`, `base` and `passed_over` tell how far the steps got, however they end."""

    check: Check
    runs: list[Run] = field(default_factory=list)
    head: Attempt | None = None
    base: Attempt | None = None
    passed_over: list[Change] = field(default_factory=list)

    def comparison(self) -> Comparison:
        change = self.check.change
        parent = self._commit(change.base)
        base_run = self._ask(parent, f"Baseline of {change}") if parent else None
        self.head = self._result(self._ask(change.head, f"Head of {change}"))
        head = _report(self.head)
        if base_run is None:
            raise NoAnswer("There is no baseline: the history begins with this change.")
        self.base = self._result(base_run)
        if head.import_error:
            self.head = self._import_again(self.base, self.head)
            head = _report(self.head)
        if not head.import_error:
            self.base = self._nearest_that_ran(self.base)

        base = _report(self.base)
        first = compare(base, head)
        if confirm.doubtful(first):
            first = self._confirmed(first, self.base, self.head)
        earlier = self.head.run.attempts.filter(state=Attempt.State.DONE).exclude(pk=self.head.pk)
        return confirm.mark_flaky(first, base, head, map(_report, earlier))

    def _nearest_that_ran(self, base: Attempt) -> Attempt:
        change = self.check.change
        while not _ran(base):
            unrun = change.repository.changes.filter(head__sha=change.base).exclude(base="").first()
            ancestor = self._commit(unrun.base) if unrun else None
            if unrun is None or ancestor is None or len(self.passed_over) == MOST_ANCESTORS:
                raise NoAnswer(
                    "There is no baseline: the framework ran at none of the commits before this one."
                )
            self.passed_over.append(change := unrun)
            base = self._result(self._ask(ancestor, f"Baseline of {self.check.change}"))
        return base

    def _import_again(self, base: Attempt, head: Attempt) -> Attempt:
        """Before blaming a change for a failed import, see it fail again while its parent still loads."""
        if not _ran(base):
            raise NoAnswer("The framework does not import, and could not be run before this change either.")
        one_case = replace(self.check.selection, ids=tuple(case.id for case in _report(base).cases[:1]))
        control, again = self._repeat(base, head, one_case, self.check.selection)
        if not _ran(control):
            raise NoAnswer("The framework does not import, but on a second try neither does the baseline.")
        return again

    def _confirmed(self, first: Comparison, base: Attempt, head: Attempt) -> Comparison:
        base_reports, head_reports = [], []

        def repeat(cases: Sequence[MovedCase], times: int) -> confirm.Repeats:
            selection = replace(self.check.selection, ids=tuple(case.id for case in cases), repeats=times)
            on_base, on_head = self._repeat(base, head, selection, selection)
            base_reports.append(_report(on_base))
            head_reports.append(_report(on_head))
            return confirm.Repeats.of(base_reports, head_reports)

        repeats = repeat(confirm.doubtful(first), confirm.FIRST_REPEATS)
        if varying := confirm.varying(first, repeats):
            repeats = repeat(varying, confirm.FURTHER_REPEATS)
        return confirm.settle(first, repeats)

    def _repeat(
        self, base: Attempt, head: Attempt, on_base: Selection, on_head: Selection
    ) -> tuple[Attempt, Attempt]:
        reason, doubted = f"Confirming {self.check.change}", (base.pk, head.pk)
        base_run = self._ask(base.run.commit, reason, on_base, doubted)
        head_run = self._ask(head.run.commit, reason, on_head, doubted)
        return self._result(base_run), self._result(head_run)

    def _commit(self, sha: str) -> Commit | None:
        return Commit.objects.filter(repository_id=self.check.change.repository_id, sha=sha).first()

    def _ask(
        self, commit: Commit, reason: str, selection: Selection | None = None, confirms: Sequence[int] = ()
    ) -> Run:
        check = self.check
        run = attempts.find_run(check.setup, check.platform, commit, selection or check.selection, confirms)
        self.runs.append(run)
        # A run that was cancelled or broke for someone else, earlier, gets another try for this check.
        tried = run.attempts.filter(ended_at__gte=check.asked_at).exclude(state=Attempt.State.WITHDRAWN)
        if run.result_id is None and not tried.exists():
            priority = Attempt.Priority.ASKED if check.asked_by else Attempt.Priority.ROUTINE
            attempts.enqueue(
                run, reason, Attempt.Priority.CONFIRMING if confirms else priority, check.asked_by
            )
        return run

    @staticmethod
    def _result(run: Run) -> Attempt:
        latest = run.attempts.light().latest("id")
        if latest.state in Attempt.ACTIVE:
            raise Waiting
        if run.result is None:
            raise NoAnswer(latest.problem)
        return run.result


def _ran(attempt: Attempt) -> bool:
    return attempt.report is not None and not attempt.report.import_error


def _report(attempt: Attempt) -> Report:
    if attempt.report is None:
        raise NoAnswer(attempt.problem)
    return attempt.report
