"""Judging reports that a repository's own CI uploaded. Nothing can be asked of that CI, or repeated."""

from collections.abc import Sequence

from dashboard.judging.evaluation import Inquiry, Waiting
from dashboard.models import Attempt, Change, Check, Commit, Run
from dashboard.queue import attempts
from opcheck.core.selection import Selection
from opcheck.core.verdict import Comparison


def uploaded_run(check: Check, commit: Commit) -> Run:
    change = check.change
    # CI may have merged such a head into its base, so the report says nothing about the head alone.
    apart = [check.built_on or change.base] if commit == change.head and _is_unmerged(change) else []
    return attempts.find_run(check.setup, check.platform, commit, check.selection, apart)


def _is_unmerged(change: Change) -> bool:
    return not change.placements.exists()


class UploadInquiry(Inquiry):
    def _baseline(self) -> Commit | None:
        if self.check.built_on and _is_unmerged(self.check.change):
            return self._commit(self.check.built_on)
        baseline = super()._baseline()
        while baseline and self.check.built_on not in ("", baseline.sha):
            baseline = self._step_back()
        return baseline

    def _ask(
        self, commit: Commit, reason: str, selection: Selection | None = None, confirms: Sequence[int] = ()
    ) -> Run:
        self.runs.append(run := uploaded_run(self.check, commit))
        return run

    def _result(self, run: Run) -> Attempt:
        if run.result is None:
            raise Waiting
        return run.result

    def _import_again(self, base: Attempt, head: Attempt) -> Attempt:
        return head

    def _import_baseline_again(self, base: Attempt) -> Attempt:
        return base

    def _confirmed(self, first: Comparison, base: Attempt, head: Attempt) -> Comparison:
        return first

    def _confirmed_drift(self, comparison: Comparison, base: Attempt, head: Attempt) -> Comparison:
        return comparison
