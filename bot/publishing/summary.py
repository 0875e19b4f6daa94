"""What there is to say about a pull request, apart from the wording."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from itertools import chain, repeat

from bot.models import Conversation, Silence
from bot.models.published_parts import is_a_published_part
from bot.sync.merges import lasting_regression
from changes.lineage.lineages import Lineage
from dashboard.coverage.card import Card, card_of
from dashboard.coverage.edited_kernels import scan_kernels
from dashboard.coverage.models import Assessment
from dashboard.coverage.touched import touched_by
from dashboard.exercised.outcomes import Outcome
from dashboard.exercised.storing import exercised
from dashboard.judging.findings import findings
from dashboard.judging.new_apis import NewApi, added_by
from dashboard.lineage.tracing import lineage_of
from dashboard.models import Change, Check, OpSummary, Placement, PullRequest
from dashboard.models.history import state_of
from dashboard.splits.asking import ask, can_split, is_huge, limits_of
from dashboard.splits.models import Part, Split
from dashboard.splits.tasks import split_changes
from dashboard.triage.briefs import Brief, brief_of
from dashboard.triage.reading import try_reading
from opcheck.core.sketch import drift_in_words
from opcheck.core.timing import Timing
from opcheck.core.verdict import Move, MovedCase, Verdict
from opcheck.grouping import FEW_OPS, by_family

WAITING = "waiting"
"""In place of a verdict, while a stranger's head waits for a maintainer."""
FAR_BEHIND = timedelta(days=30)
MOST_OPS_LISTED = 10


@dataclass(frozen=True)
class Found:
    check: Check
    case: MovedCase


@dataclass(frozen=True)
class MovedOps:
    """One op's cases that made a move, or where many ops made it, a family's."""

    family: str
    by_op: dict[str, list[Found]]

    @property
    def ops(self) -> list[str]:
        """Those with the most cases first."""
        return sorted(self.by_op, key=lambda op: -len(self.by_op[op]))

    @property
    def count(self) -> int:
        return sum(map(len, self.by_op.values()))

    @property
    def examples(self) -> list[Found]:
        return [self.by_op[op][0] for op in self.ops[:2]] if self.family else self.by_op[self.ops[0]][:3]


@dataclass(frozen=True)
class ChangedOp:
    op: str
    drift: float
    """The largest among its cases."""

    @property
    def changed_form(self) -> bool:
        return math.isinf(self.drift)

    @property
    def in_words(self) -> str:
        return drift_in_words(self.drift)


@dataclass(frozen=True)
class Summary:
    pull: PullRequest
    verdict: str
    change: Change | None = None
    after_merge: bool = False
    checks: list[Check] = field(default_factory=list)
    moved: dict[str, dict[str, list[Found]]] = field(default_factory=dict)
    """By move, then by op."""
    behind: tuple[int, int] | None = None
    """In changes and in days, where the baseline is far behind its branch."""
    coverage: Card | None = None
    split: Split | None = None
    brief: Brief | None = None
    lineage: Lineage = field(default_factory=Lineage)
    exercised: Outcome = field(default_factory=Outcome)
    queued: bool = False
    """The change is a merge queue's commit."""
    unwatched: bool = False
    """There is no change, since the base branch is not watched."""

    @property
    def sha(self) -> str:
        return self.change.head.sha if self.change else self.pull.head_sha

    @property
    def state(self) -> str:
        warned = any(check.warning for check in self.checks)
        return state_of(self.verdict, Move.RESULTS_CHANGED in self.moved, warned, self.exercised.missed)

    @property
    def changed_ops(self) -> list[ChangedOp]:
        """Those whose results changed the most first."""
        by_op = self.moved.get(Move.RESULTS_CHANGED, {})
        changed = (ChangedOp(op, max(each.case.drift for each in found)) for op, found in by_op.items())
        return sorted(changed, key=lambda each: -each.drift)

    @cached_property
    def new_apis(self) -> list[NewApi]:
        """Each as it did on its worst variant."""
        apis = (api for added in added_by(self.checks).values() for api in added.apis)
        worst = {api.name: api for api in sorted(apis, key=lambda api: len(api.failing))}
        return sorted(worst.values(), key=lambda api: -len(api.failing))

    @property
    def counts(self) -> dict[str, int]:
        return {move: sum(map(len, by_op.values())) for move, by_op in self.moved.items()}

    @cached_property
    def groups(self) -> dict[str, list[MovedOps]]:
        """By move."""
        return {
            move: [MovedOps("", {op: found}) for op, found in by_op.items()]
            if len(by_op) <= MOST_OPS_LISTED
            else [MovedOps(title, {op: by_op[op] for op in ops}) for title, ops in by_family(by_op).items()]
            for move, by_op in self.moved.items()
        }

    @property
    def first_regressed(self) -> Found:
        return next(iter(self.moved[Move.REGRESSED].values()))[0]

    @property
    def parts(self) -> list[Part]:
        return (
            list(self.split.parts.only("split", "number", "title", "added", "deleted")) if self.split else []
        )

    @property
    def parts_with_reviewers(self) -> list[tuple[Part, object]]:
        routing = self.brief and self.brief.routing
        return list(
            zip(self.parts, chain(routing.part_reviewers if routing else (), repeat(())), strict=False)
        )

    @property
    def cases_checked(self) -> int:
        return sum(op.checked for op in self._ops)

    @cached_property
    def ops_checked(self) -> list[tuple[str, int, int]]:
        """Each family, with how many of its ops were checked and how many it has. None among few ops."""
        ops, checked = {each.op for each in self._ops}, {each.op for each in self._ops if each.checked}
        families = by_family(ops) if len(ops) > FEW_OPS else {}
        return [(title, len(checked.intersection(own)), len(own)) for title, own in families.items()]

    @cached_property
    def _ops(self) -> list[OpSummary]:
        return [op for check in self.checks if check.head for op in check.head.run.ops.all()]

    @property
    def judged_by_kernels(self) -> list[tuple[Check, str, int]]:
        """Each check with a GPU on which the reference kernels judged, and how many of its cases."""
        return [(check, *each) for check in self.checks for each in check.judged_by_kernels.items()]

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(check.variant for check in self.checks))

    @property
    def troubled(self) -> list[Check]:
        """Those with a reason or a warning."""
        return [check for check in self.checks if check.warning or (check.reason and not check.inferred_from)]

    @property
    def inferred(self) -> list[Check]:
        return [check for check in self.checks if check.inferred_from]

    @property
    def triage(self) -> dict[str, object]:
        """In the plain form that `opwatch triage` gives the same template."""
        return {
            "findings": self.brief.findings if self.brief else [],
            "rocm": self.brief and self.brief.is_current and self.brief.rocm,
            "hazards": self.lineage.hazards,
            # Not what later became of it, or the comment of an old pull request would need edits.
            "kin": [link for link in self.lineage.links if not link.relation.endswith("_by")],
        }

    @property
    def has_notes(self) -> bool:
        """Triage has something to say that is worth a comment, whatever the verdict."""
        brief = self.brief
        return bool(
            self.lineage.hazards or (brief and (brief.findings or brief.reminders or brief.open_followups))
        )

    @property
    def unconfirmed(self) -> bool:
        return any(check.setup.uploaded and check.verdict == Verdict.REGRESSION for check in self.checks)

    @property
    def sharing_blame(self) -> list[Change]:
        blaming = [check for check in self.checks if check.verdict == Verdict.REGRESSION]
        return list(Change.objects.filter(passed_over_by__in=blaming).select_related("head").distinct())

    @property
    def slowdowns(self) -> list[Timing]:
        return [timing for check in self.checks for timing in check.slowdowns]

    @property
    def is_clean(self) -> bool:
        named = self.moved.keys() & {Move.FLAKY, Move.MUTED, Move.FAILS_OTHERWISE}
        news = named or self.slowdowns or self.split or self.has_notes
        news = news or any(api.failing for api in self.new_apis)
        news = news or bool(self.coverage and (self.coverage.groups or self.coverage.support))
        return self.state == Verdict.UNCHANGED and not news


def summarise(conversation: Conversation, pull: PullRequest) -> Summary:
    pull.refresh_from_db()
    broke = lasting_regression(pull)
    change = broke or pull.current
    if change is None:
        verdict = Verdict.NOT_RUN if conversation.obstacle else Verdict.PENDING
        return Summary(pull, verdict, unwatched=conversation.obstacle == Silence.UNWATCHED_BASE)

    summary = summarise_change(pull, change.as_proposed_by(pull))
    split = None if broke else _split(conversation, change)
    try_reading(change)  # after the split, whose parts get reviewers of their own
    touched_by(change)  # stores the assessment, where the repository can be read
    return _with_stored_notes(summary, change, split, after_merge=broke is not None)


def summarise_stored(pull: PullRequest, change: Change) -> Summary:
    """Of an open pull request, as far as the workers have got. It scans, splits and triages nothing."""
    split = Split.objects.filter(change=change, state=Split.State.DONE).first()
    return _with_stored_notes(_stored_results(pull, change), change, split, after_merge=False)


def _with_stored_notes(
    summary: Summary, change: Change, split: Split | None, *, after_merge: bool
) -> Summary:
    assessment = Assessment.objects.filter(change=change).first()
    return replace(
        summary,
        after_merge=after_merge,
        behind=None if after_merge else _behind(summary.pull, change),
        coverage=card_of(assessment) if assessment else None,
        split=split,
        brief=brief_of(change, summary.pull),
        lineage=lineage_of(change),
    )


def summarise_change(pull: PullRequest, change: Change) -> Summary:
    """Its results alone."""
    if change.verdict != Verdict.PENDING:
        scan_kernels(change.pk)  # should its task still wait
    return _stored_results(pull, change)


def _stored_results(pull: PullRequest, change: Change) -> Summary:
    checks = list(change.checks.select_related("setup", "head__run", "base", "timed"))
    waits = change.not_run == Change.NotRun.UNTRUSTED and not change.given_to_runners
    verdict = WAITING if waits else change.verdict
    moved: dict[str, dict[str, list[Found]]] = defaultdict(lambda: defaultdict(list))
    seen = set()  # the full tier has the quick tier's cases too
    for check in checks if verdict != Verdict.PENDING else ():
        for move, cases in findings(check).items():
            for case in cases:
                if (key := (check.variant, move, case.id)) not in seen:
                    seen.add(key)
                    moved[move][case.after.op].append(Found(check, case))
    return Summary(
        pull,
        verdict,
        change,
        checks=checks,
        moved={move: dict(by_op) for move, by_op in moved.items()},
        exercised=Outcome() if verdict == Verdict.PENDING else exercised(change),
    )


def _behind(pull: PullRequest, change: Change) -> tuple[int, int] | None:
    """As of the push, or the comment would need an edit whenever the branch moved."""
    placed = Placement.objects.filter(branch__repository=pull.repository_id, branch__name=pull.base_branch)
    placed = placed.select_related("change__head")
    base = placed.filter(change__head__sha=change.base).first()
    tip = placed.filter(change__lt=change.pk).order_by("-position").first()
    if base is None or tip is None:
        return None
    age = tip.change.head.committed_at - base.change.head.committed_at
    return (tip.position - base.position, age.days) if age >= FAR_BEHIND else None


def _split(conversation: Conversation, change: Change) -> Split | None:
    limits = limits_of(change.repository)
    if is_a_published_part(conversation.pull):
        return None
    if not (is_huge(change, limits) or (conversation.split_asked and can_split(change))):
        return None
    if ask(change, limits)[1]:
        split_changes([change.pk])  # here and now, so that the first comment has it
    return Split.objects.filter(change=change, state=Split.State.DONE).first()
