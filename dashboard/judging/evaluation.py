"""The steps from a check to its comparison, asking for each run at the point where it is needed.

Nothing is remembered between calls. Whenever a run finishes, the steps are taken again from the top and get
further, so they can be taken twice, in any order, and after any crash.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from changes.history import Kind
from dashboard.judging import drift
from dashboard.models import Attempt, Change, Check, Commit, Mute, PullRequest, Run
from dashboard.queue import attempts
from opcheck.core import confirm
from opcheck.core.report import Report
from opcheck.core.selection import Selection, Tier
from opcheck.core.verdict import Comparison, Move, MovedCase, compare, mute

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
    timed: Attempt | None = None
    passed_over: list[Change] = field(default_factory=list)
    inferred_from: int = 0

    def comparison(self) -> Comparison:
        change = self.check.change
        parent = self._baseline()
        base_run = self._ask(parent, f"Baseline of {change}") if parent else None
        self.head = self._result(self._ask(change.head, f"Head of {change}"))
        head = _report(self.head)
        if base_run is None:
            raise NoAnswer("There is no baseline: the history begins with this change.")
        self.base = self._baseline_result(base_run)
        if head.import_error:
            if not ran(self.base):
                raise NoAnswer(
                    "The framework does not import, and could not be run before this change either."
                )
            self.head = self._import_again(self.base, self.head)
            head = _report(self.head)
        if not head.import_error:
            self.base = self._nearest_that_ran(self.base)

        base = _report(self.base)
        if not head.import_error:
            self._time(self.base.run.commit)
        first = mute(compare(base, head), self._muted())
        if confirm.doubtful(first):
            first = self._confirmed(first, self.base, self.head)
        first = self._confirmed_drift(first, self.base, self.head)
        earlier = self.head.run.attempts.filter(state=Attempt.State.DONE).exclude(pk=self.head.pk)
        return confirm.mark_flaky(first, base, head, map(_report, earlier))

    def _baseline(self) -> Commit | None:
        return self._commit(self.check.change.base)

    def _step_back(self) -> Commit | None:
        """Pass over the change that made the present baseline, and take its own base."""
        change = self.passed_over[-1] if self.passed_over else self.check.change
        steps = (
            change.repository.changes.filter(head__sha=change.base).exclude(base="").exclude(kind=Kind.RANGE)
        )
        if (step := steps.first()) is None or len(self.passed_over) == MOST_ANCESTORS:
            return None
        self.passed_over.append(step)
        return self._commit(step.base)

    def _baseline_result(self, run: Run) -> Attempt:
        """Also a broken attempt, as for a wheel that never came: that commit can be passed over."""
        if run.result is None and (latest := run.latest_attempt) and latest.state == Attempt.State.BROKEN:
            return latest
        return self._result(run)

    def _nearest_that_ran(self, base: Attempt) -> Attempt:
        while not ran(base):
            if (ancestor := self._step_back()) is None:
                raise NoAnswer(
                    "There is no baseline: the framework ran at none of the commits before this one."
                )
            base = self._baseline_result(self._ask(ancestor, f"Baseline of {self.check.change}"))
        return base

    def _import_again(self, base: Attempt, head: Attempt) -> Attempt:
        """Before blaming a change for a failed import, see it fail again while its parent still loads."""
        one_case = replace(self.check.selection, ids=tuple(case.id for case in _report(base).cases[:1]))
        control, again = self._repeat(base, head, one_case, self.check.selection)
        if not ran(control):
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

    def _confirmed_drift(self, comparison: Comparison, base: Attempt, head: Attempt) -> Comparison:
        for turn in range(drift.ROUNDS):
            if ids := comparison.ids(Move.RESULTS_CHANGED):
                selection = replace(self.check.selection, ids=tuple(ids))
                again = self._repeat(base, head, selection, selection, turn)
                comparison = drift.settle_drift(comparison, *map(_report, again))
        return comparison

    def _repeat(
        self, base: Attempt, head: Attempt, on_base: Selection, on_head: Selection, *apart: int
    ) -> tuple[Attempt, Attempt]:
        # The runs are keyed by the attempts in doubt, so that new results are confirmed anew.
        reason = f"Confirming {self.check.change}"
        doubted = (base.pk, head.pk, *apart)
        base_run = self._ask(base.run.commit, reason, on_base, doubted)
        head_run = self._ask(head.run.commit, reason, on_head, doubted)
        return self._result(base_run), self._result(head_run)

    def _time(self, baseline: Commit) -> None:
        """Speed stands beside the verdict, which never waits for it."""
        check, change = self.check, self.check.change
        variant = change.repository.config.variants.get(check.variant)
        routine = check.tier == Tier.QUICK and not (check.keyword or check.scope)
        if variant and variant.is_timed(check.variant) and routine:
            run = attempts.find_run(
                check.setup, check.platform, change.head, check.selection, against=baseline
            )
            self._need(run, f"Timing {change}", Attempt.Priority.ROUTINE)
            self.timed = run.result

    def _muted(self) -> dict[str, str]:
        """As of when the check was first asked for, so that a verdict does not change as a mute expires."""
        mutes = Mute.objects.filter(
            repository_id=self.check.change.repository_id,
            variant__in=["", self.check.variant],
            expires_at__gt=self.check.first_asked_at,
        )
        return {each.pattern: each.note for each in mutes}

    def _commit(self, sha: str) -> Commit | None:
        return Commit.objects.filter(repository_id=self.check.change.repository_id, sha=sha).first()

    def _ask(
        self, commit: Commit, reason: str, selection: Selection | None = None, confirms: Sequence[int] = ()
    ) -> Run:
        check = self.check
        run = attempts.find_run(
            check.setup,
            check.platform,
            commit,
            selection or check.selection,
            confirms,
            confirming=bool(confirms),
        )
        self._need(run, reason, Attempt.Priority.CONFIRMING if confirms else self._priority())
        return run

    def _priority(self) -> int:
        if self.check.asked_by:
            return Attempt.Priority.ASKED
        if self.check.change.current_of.filter(state=PullRequest.State.OPEN).exists():
            return Attempt.Priority.OPEN_PULL
        return Attempt.Priority.ROUTINE

    def _need(self, run: Run, reason: str, priority: int) -> None:
        self.runs.append(run)
        if run.result_id or self._was_tried(run):
            return
        if not attempts.enqueue(run, reason, priority, self.check.asked_by):
            # A trunk commit that waits its turn may be an open pull request's baseline.
            run.attempts.queue().filter(priority__lt=priority).update(priority=priority)

    def _was_tried(self, run: Run) -> bool:
        """A run that broke before this check was asked for, or was cancelled for another, gets a new try."""
        ended = run.attempts.filter(ended_at__gte=self.check.asked_at).exclude(state=Attempt.State.WITHDRAWN)
        states = set(ended.values_list("state", flat=True))
        if states == {Attempt.State.CANCELLED}:
            return self.check.runs.contains(run)
        return bool(states)

    def _result(self, run: Run) -> Attempt:
        latest = run.attempts.light().latest("id")
        if latest.state in Attempt.ACTIVE:
            raise Waiting
        if run.result is None:
            raise NoAnswer(latest.problem)
        return run.result


def ran(attempt: Attempt) -> bool:
    return attempt.report is not None and not attempt.report.import_error


def _report(attempt: Attempt) -> Report:
    if attempt.report is None:
        raise NoAnswer(attempt.problem)
    return attempt.report
