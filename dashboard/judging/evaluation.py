"""The steps from a check to its comparison, asking for each run at the point where it is needed.

Nothing is remembered between calls. Whenever a run finishes, the steps are taken again from the top and get
further, so they can be taken twice, in any order, and after any crash.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from changes.history import Kind
from dashboard.exercised.watching import needs_its_own_run
from dashboard.judging import drift, earlier, memory_cap, missing_submodules
from dashboard.models import Attempt, Change, Check, Commit, Mute, PullRequest, Run
from dashboard.models.checks import TOUCHED
from dashboard.queue import attempts
from opcheck.core import confirm, rounds
from opcheck.core.report import Report
from opcheck.core.selection import Selection, Tier
from opcheck.core.verdict import Comparison, Move, Verdict, compare, credit_restored, mute

MOST_ANCESTORS = 25
"""How far back a baseline is looked for."""
MOST_PAIRINGS = 3
"""Tries at a round of repeats, should its runner leave before the end."""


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
    read_ahead: Mapping[int, Attempt] = field(default_factory=dict)
    """Results that are in memory already, by their ids."""
    _tries: dict[int, list[Attempt]] = field(default_factory=dict, init=False)
    """By run, as `_result` last read them."""

    def comparison(self) -> Comparison:
        change = self.check.change
        try:
            comparison = self._compare()
        except NoAnswer as reason:
            missing = missing_submodules.missing_from(change)[:1]
            raise NoAnswer(" ".join(map(str, [reason, *missing]))) from None
        if self.head and (obstacle := missing_submodules.obstacle(change, _abridged(self.head), comparison)):
            raise NoAnswer(obstacle)
        return memory_cap.settle(comparison, self.check, self.head, self.runs, self.passed_over)

    @property
    def warning(self) -> str:
        """That a rerun ended with no result: of the head, or of the baseline if this check asked for it."""
        for side in filter(None, (self.head, self.base)):
            latest = self._attempts_of(side.run)[-1]
            own = side is self.head or (latest.asked_by and latest.asked_by == self.check.asked_by)
            if own and latest != side and latest.state in (Attempt.State.BROKEN, Attempt.State.LOST):
                return f"The rerun failed, and this verdict rests on the run before it. {latest.problem}"
        return ""

    def _compare(self) -> Comparison:
        change = self.check.change
        parent = self._baseline()
        base_run = self._ask(parent, f"Baseline of {change}") if parent else None
        self.head = self._result(self._ask(change.head, f"Head of {change}"))
        head = _abridged(self.head)
        if base_run is None:
            raise NoAnswer("There is no baseline: the history begins with this change.")
        self.base = self._baseline_result(base_run)
        if head.import_error:
            if not ran(self.base):
                raise NoAnswer(
                    "The framework does not import, and could not be run before this change either."
                )
            self.head = self._import_again(self.base, self.head)
            head = _abridged(self.head)
        if head.import_error:
            return compare(_abridged(self.base), head)

        if _does_not_import(self.base):
            self.base = self._import_baseline_again(self.base)
        mended = _does_not_import(self.base)
        self.base = self._nearest_that_ran(self.base)
        self._time(self.base.run)
        comparison = replace(self._moves(self.base, self.head), mended_import=mended)
        if comparison.verdict in (Verdict.UNCHANGED, Verdict.FIXED):
            self._trace(head)
        return comparison

    def _moves(self, base: Attempt, head: Attempt) -> Comparison:
        repeats, mutes = self._earlier_repeats(base, head), self._muted()
        done = (each for each in self._attempts_of(head.run) if each.state == Attempt.State.DONE)
        replaced = [_report(each) for each in done if each != head]
        named = {case.op for report in (*repeats, *replaced) for case in report.cases}
        before, after = base.beside(head, named) or _report(base), head.beside(base, named) or _report(head)
        before = confirm.cleared(before, after, repeats)
        found = mute(compare(before, after), mutes)
        if confirm.doubtful(found):
            found = mute(self._confirmed(found, base, head), mutes)
        found = self._confirmed_drift(found, base, head)
        if found.ids(Move.NEWLY_SUPPORTED):
            found = credit_restored(found, earlier.dropped_before(self.check))
        return confirm.mark_flaky(found, before, after, replaced) if replaced else found

    def _earlier_repeats(self, base: Attempt, head: Attempt) -> list[Report]:
        """Those that may have cleared a failure of the baseline."""
        before, after = _abridged(base), _abridged(head)
        if base == head or not any(case.status.fails for case in before.cases):
            return []
        return [*earlier.repeats_of(base), *earlier.repeats_of_timeouts(self.check, before, after)]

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
        if not run.result_id and (latest := run.latest_attempt) and latest.state == Attempt.State.BROKEN:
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
        control, again = self._on_one_runner([(base, one_case), (head, self.check.selection)], "import")
        if not ran(control):
            raise NoAnswer("The framework does not import, but on a second try neither does the baseline.")
        return again

    def _import_baseline_again(self, base: Attempt) -> Attempt:
        """A failure that a second try clears is nothing to mend, and no reason to share the blame."""
        run = self._ask(base.run.commit, f"Confirming {self.check.change}", confirms=[base.pk])
        again = self._baseline_result(run)
        return again if ran(again) else base

    def _confirmed(self, first: Comparison, base: Attempt, head: Attempt) -> Comparison:
        def play(wanted: rounds.Round) -> rounds.Played:
            cases = replace(self.check.selection, ids=wanted.ids)
            turns = [(side, replace(cases, repeats=times)) for times in wanted.turns for side in (base, head)]
            reports = [_report(each) for each in self._on_one_runner(turns, wanted.number, wanted.patience)]
            return reports[::2], reports[1::2]

        return rounds.confirmed(first, self.check.setup.recipe.case_timeout, play)

    def _confirmed_drift(self, comparison: Comparison, base: Attempt, head: Attempt) -> Comparison:
        for turn in range(drift.ROUNDS):
            if ids := comparison.ids(Move.RESULTS_CHANGED):
                selection = replace(self.check.selection, ids=tuple(ids))
                again = self._on_one_runner([(base, selection), (head, selection)], f"drift {turn}")
                comparison = drift.settle_drift(comparison, *map(_report, again))
        return comparison

    def _on_one_runner(
        self, turns: Sequence[tuple[Attempt, Selection]], name: int | str, patience: int = 1
    ) -> list[Attempt]:
        """In this order, each selection at the commit of its attempt, which is in doubt."""
        check = self.check
        for number in range(MOST_PAIRINGS):
            # Keyed by the attempts in doubt, so that new results are confirmed anew.
            asked = [name, number, patience, [(doubted.pk, cases.ids) for doubted, cases in turns]]
            pairing = hashlib.sha256(json.dumps(asked).encode()).hexdigest()
            runs = [
                attempts.find_run(
                    check.setup,
                    check.platform,
                    doubted.run.commit,
                    cases,
                    [pairing, turn],
                    confirming=True,
                    pairing=pairing,
                    patience=patience,
                )
                for turn, (doubted, cases) in enumerate(turns)
            ]
            for run in runs:
                self._need(run, f"Confirming {check.change}", Attempt.Priority.CONFIRMING)
            results = [self._result(run) for run in runs]
            if len({each.runner_id for each in results}) == 1:
                return results
        raise NoAnswer("No runner stayed to repeat the cases on both sides.")

    def _time(self, baseline: Run) -> None:
        """Speed stands beside the verdict, which never waits for it."""
        check, change = self.check, self.check.change
        variant = change.repository.config.variants.get(check.variant)
        routine = check.tier == Tier.QUICK and not (check.keyword or check.scope)
        if variant and variant.is_timed(check.variant) and routine:
            run = attempts.find_run(
                check.setup, check.platform, change.head, check.selection, against=baseline.commit
            )
            self._need(run, f"Timing {change}", Attempt.Priority.ROUTINE)
            self.timed = run.result

    def _trace(self, head: Report) -> None:
        """A green verdict waits for proof that the changed code ran, unless that would take a build."""
        check, change = self.check, self.check.change
        is_cheap = check.scope != TOUCHED and not (check.setup.recipe.build or check.setup.uploaded)
        if is_cheap and needs_its_own_run(change, head.trace):
            run = attempts.find_run(
                check.setup, check.platform, change.head, check.selection, ["trace", change.pk], traces=change
            )
            self._need(run, f"Tracing {change}")
            with suppress(NoAnswer):
                self._result(run)

    def _muted(self) -> dict[str, str]:
        """A verdict does not change as a mute expires, until someone asks for this very change again."""
        mutes = Mute.objects.filter(
            repository_id=self.check.change.repository_id,
            variant__in=["", self.check.variant],
            expires_at__gt=self.check.mutes_as_of or self.check.first_asked_at,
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
        self._need(run, reason, Attempt.Priority.CONFIRMING if confirms else None)
        return run

    def _priority(self) -> int:
        if self.check.asked_by:
            return Attempt.Priority.ASKED
        if self.check.change.current_of.filter(state=PullRequest.State.OPEN).exists():
            return Attempt.Priority.OPEN_PULL
        return Attempt.Priority.ROUTINE

    def _need(self, run: Run, reason: str, priority: int | None = None) -> None:
        self.runs.append(run)
        if run.result_id or self._was_tried(run):
            return
        priority = priority or self._priority()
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

    def _attempts_of(self, run: Run) -> list[Attempt]:
        return self._tries.get(run.pk) or list(run.attempts.light())

    def _result(self, run: Run) -> Attempt:
        *_, latest = self._tries[run.pk] = list(run.attempts.light())
        if latest.state in Attempt.ACTIVE:
            raise Waiting
        if latest.pk == run.result_id:
            result = self.read_ahead.get(latest.pk, latest)
            run.result, result.run = result, run
        if run.result is None:
            raise NoAnswer(latest.problem)
        return run.result


def ran(attempt: Attempt) -> bool:
    return (report := attempt.abridged()) is not None and not report.import_error


def _does_not_import(attempt: Attempt) -> bool:
    return (report := attempt.abridged()) is not None and bool(report.import_error)


def _abridged(attempt: Attempt) -> Report:
    return attempt.abridged() or _report(attempt)


def _report(attempt: Attempt) -> Report:
    if attempt.report is None:
        raise NoAnswer(attempt.problem)
    return attempt.report
