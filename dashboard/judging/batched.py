"""Judging a change from the runs at the ends of its batch, which is halved while anything in it moved.

Each change of a batch takes these steps for itself. They agree, since they see the same runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from dashboard.judging import tiers
from dashboard.judging.evaluation import Inquiry, NoAnswer, ran
from dashboard.judging.moved_ops import OnMovedOps, ends_of, moves_to_trace
from dashboard.models import Attempt, Change, Check, Commit, Run
from opcheck.core import confirm
from opcheck.core.selection import Selection
from opcheck.core.verdict import Comparison, Move, Verdict, compare


@dataclass
class BatchInquiry(Inquiry):
    bisecting: bool = False
    narrowed: dict[str, Selection] = field(default_factory=dict)
    """What is run at the commits between two whole runs, where few ops moved between those."""

    def comparison(self) -> Comparison:
        check = self.check
        line = commits_of(check, check.batch)
        own = check.batch.index(check.change.base)
        # Another's run that was cancelled or broke says nothing about its commit, and is no cut.
        telling = Q(result__isnull=False) | Q(attempts__state=Attempt.State.RUNNING) | Q(checks=check)
        cuts = {0, len(line) - 1, *taken_up(check, line, telling)}
        low = max(cut for cut in cuts if cut <= own)
        high = min(cut for cut in cuts if cut > own)
        if len(cuts) > 2:
            self._enlist()
        found = self._within(line[low : high + 1], own - low)
        if selection := next(iter(self.narrowed.values()), None):
            return OnMovedOps(**vars(found), ops=len(selection.ops), changes=len(self.narrowed) + 1)
        return found

    def _within(self, line: Sequence[Commit], own: int) -> Comparison:
        """For the change after `line[own]`."""
        check, size = self.check, len(line) - 1
        if size == 1:
            return super().comparison()
        runs = [self._ask(commit, f"Batch of {size} changes") for commit in (line[0], line[-1])]
        base, head = map(self._outcome, runs)
        if base and head and ran(base) and ran(head):
            ends = ends_of(base, head)
            found = self._across(base, head, ends.comparison)
            if not (found.obstacle or moves_to_trace(found)):
                self.base, self.head, self.inferred_from = base, head, size
                return replace(found, cases=tuple(c for c in found.cases if c.move is not Move.BITS_CHANGED))
            if not self.narrowed and (ops := ends.ops_to_trace(found)):
                self.narrowed = {commit.sha: replace(check.selection, ops=ops) for commit in line[1:-1]}
        ran_at_an_end = any(end and ran(end) for end in (base, head))
        if not ran_at_an_end and check.tier in tiers.nightly(check.change.repository, check.variant):
            # As when it outlasts run_timeout: halving would spend that on every change of the day.
            problem = head.problem if head else ""
            raise NoAnswer(f"The {check.tier} tier ran at neither end of {size} changes. {problem}".strip())

        self.bisecting = True
        self._enlist()
        allowed = timedelta(hours=check.change.repository.config.deadline_hours)
        ended = (run.attempts.light().latest("id").ended_at or timezone.now() for run in runs)
        check.deadline = max(check.deadline, max(ended) + allowed)
        half = size // 2
        self._outcome(self._ask(line[half], f"Bisecting a batch of {size} changes"))
        return self._within(line[: half + 1], own) if own < half else self._within(line[half:], own - half)

    def _across(self, base: Attempt, head: Attempt, first: Comparison) -> Comparison:
        """A failure at both ends that repeats have cleared at the first may be chance again, or be new.

        Where nothing else moved, repeats at the two ends tell which, and spare the halving.
        """
        repeats = self._earlier_repeats(base, head)
        if not (repeats and base.report and head.report):
            return first
        if (cleared := confirm.cleared(base.report, head.report, repeats)) == base.report:
            return first
        return compare(cleared, head.report) if moves_to_trace(first) else self._moves(base, head)

    def _ask(
        self, commit: Commit, reason: str, selection: Selection | None = None, confirms: Sequence[int] = ()
    ) -> Run:
        return super()._ask(commit, reason, selection or self.narrowed.get(commit.sha), confirms)

    def _priority(self) -> int:
        usual = super()._priority()
        return max(usual, Attempt.Priority.BEHIND) if self.bisecting else usual

    def _enlist(self) -> None:
        """Give a check to each change of the batch that has none, as in a night's. The sweep goes on."""
        check = self.check
        question = {
            "variant": check.variant,
            "tier": check.tier,
            "keyword": check.keyword,
            "scope": check.scope,
        }
        steps = Change.objects.filter(
            head__repository=check.change.repository_id, head__sha__in=check.batch[1:], base__in=check.batch
        )
        asked = Check.objects.filter(change__in=steps, **question).values("change")
        same = {name: getattr(check, name) for name in ("setup", "platform", "only_ops", "batch", "asked_at")}
        deadline = check.change.repository.deadline()
        Check.objects.bulk_create(
            (
                Check(change=change, verdict=Verdict.PENDING, deadline=deadline, **question, **same)
                for change in steps.filter(placements__isnull=False).exclude(pk__in=asked).distinct()
            ),
            ignore_conflicts=True,
        )

    def _outcome(self, run: Run) -> Attempt | None:
        try:
            return self._result(run)
        except NoAnswer:
            return None


def commits_of(check: Check, shas: Sequence[str]) -> list[Commit]:
    found = Commit.objects.filter(repository_id=check.change.repository_id, sha__in=shas).only("sha", "tree")
    by_sha = {commit.sha: commit for commit in found}
    return [by_sha[sha] for sha in shas]


def taken_up(check: Check, line: Sequence[Commit], *conditions: Q) -> set[int]:
    """The places in `line` whose run has left the queue, whoever asked for it."""
    source = "sha" if check.setup.recipe.wheel else "tree"
    runs = Run.objects.filter(
        Q(**{f"commit__{source}__in": [getattr(commit, source) for commit in line]}),
        *conditions,
        setup=check.setup,
        platform=check.platform,
        tier=check.tier,
        keyword="",
        only_ops=check.only_ops,
        case_ids=[],
        against=None,
        confirming=False,
        attempts__state__in=set(Attempt.State) - {Attempt.State.QUEUED, Attempt.State.WITHDRAWN},
    )
    begun = set(runs.values_list(f"commit__{source}", flat=True))
    return {place for place, commit in enumerate(line) if getattr(commit, source) in begun}
