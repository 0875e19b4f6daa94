"""Asking the queue for runs of steps, where and as the change's own check ran."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from dashboard.judging import platforms
from dashboard.judging.evaluation import Inquiry, NoAnswer, ran
from dashboard.models import Attempt, Check, Commit, Run
from dashboard.queue import attempts
from dashboard.splits.models import Search, Split
from opcheck.core.report import Report, Status
from opcheck.core.selection import Selection
from opcheck.core.verdict import Comparison, Move, MovedCase, compare, mute


@dataclass(kw_only=True)
class StepRuns(Inquiry):
    """The check lends its settings, its platform, and so its sandbox. It never learns of these runs."""

    search: Search
    purpose: str
    priority: int | None = None
    """By default the check's own."""

    def ask(self, step: Commit, selection: Selection, name: str) -> Run:
        check = self.check
        # Apart, so that a change which comes to have this tree gets a run that names its own commit.
        run = attempts.find_run(check.setup, check.platform, step, selection, ["step"])
        self._need(run, name)
        return run

    def outcome(self, run: Run) -> Attempt:
        """Raises Waiting. The attempt has no report where the step could not be run."""
        try:
            return self._result(run)
        except NoAnswer:
            return run.attempts.light().latest("id")

    def compared(self, before: Report, after: Report) -> Comparison:
        return mute(compare(before, after), self._muted())

    def confirmed(self, cases: Sequence[MovedCase], good: Attempt, bad: Attempt) -> list[str]:
        """The ids of those that are still worse at `bad` after the repeats that any blame takes."""
        return self._confirmed(Comparison(tuple(cases)), good, bad).ids(Move.REGRESSED)

    def stops_importing(self, selection: Selection, good: Attempt, bad: Attempt) -> bool:
        control, again = self._on_one_runner([(good, selection), (bad, selection)], "import")
        return ran(control) and bool(again.report and again.report.import_error)

    def only(self, ids: Iterable[str], repeats: int = 1) -> Selection:
        return replace(self.check.selection, keyword="", ops=(), ids=tuple(sorted(ids)), repeats=repeats)

    def _need(self, run: Run, reason: str, priority: int | None = None) -> None:
        """Repeats too keep the search's place in the queue, and do not go ahead of verdicts."""
        self.runs.append(run)
        self.search.runs.add(run)  # before it can finish
        ended = run.attempts.filter(ended_at__gte=self.search.asked_at)
        if not (run.result_id or ended.exclude(state=Attempt.State.WITHDRAWN).exists()):
            reason = f"{self.purpose} {self.check.change}: {'repeats' if run.confirming else reason}"
            attempts.enqueue(run, reason, self.priority or self._priority(), self.search.asked_by)


def obstacle(check: Check, split: Split) -> str:
    """Why steps cannot be run as this check ran, or be compared with its baseline."""
    change = check.change
    if check.setup.uploaded:
        return "The reports are uploaded, so Opwatch cannot run a step."
    if check.setup.recipe.wheel:
        return "The framework comes as a wheel for each commit, and a step has none."
    if not (check.head and check.base and check.head.report and ran(check.base)):
        return "The change has no results to compare a step with."
    base = change.repository.commits.filter(sha=split.base).first()
    ends = (check.base.run.commit.tree, check.head.run.commit.tree)
    if check.inferred_from or base is None or ends != (base.tree, change.head.tree):
        return "The change was not compared with its own base."
    if not platforms.fit_for(check, Counter([check.platform])):
        return "The change is a stranger's code, and has not run in a sandbox."
    return ""


def report_of(attempt: Attempt | None) -> Report:
    return (attempt and attempt.report) or Report()


def spread(cases: Collection[MovedCase], most: int) -> list[MovedCase]:
    """The first of each op, then the second of each, and so on. Hangs cost the most, and come last."""
    ranks: Counter[str] = Counter()
    ranked: list[tuple[int, int, MovedCase]] = []
    for case in sorted(cases, key=lambda case: case.after.status is Status.TIMEOUT):
        ranks[case.after.op] += 1
        ranked.append((ranks[case.after.op], len(ranked), case))
    return [case for *_, case in sorted(ranked)[:most]]
