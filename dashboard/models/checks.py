import hashlib
from collections.abc import Collection

from django.db import models

from dashboard.models.choices import choices_of
from dashboard.models.history import Change, state_of
from dashboard.models.runs import Attempt, Run, Setup
from opcheck.core.report import Status
from opcheck.core.selection import Selection, Tier
from opcheck.core.timing import Timing
from opcheck.core.verdict import Move, Verdict

TOUCHED = "touched"
"""The scope of a check of the ops that its change touches."""


def scope_of(ops: Collection[str]) -> str:
    """The scope of a check for which these were named. An index could not hold hundreds of names."""
    return hashlib.sha256(" ".join(sorted(ops)).encode()).hexdigest()[:16] if ops else ""


class Check(models.Model):
    """The question "did this change break anything?", for one variant and one selection of cases."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="checks", db_index=False)
    variant = models.CharField(max_length=32)
    tier = models.CharField(max_length=10, choices=choices_of(Tier))
    keyword = models.TextField(blank=True)
    only_ops = models.JSONField(default=list, blank=True)
    scope = models.CharField(
        max_length=16, blank=True, db_default="", help_text="Empty where the settings choose its ops."
    )
    touched = models.JSONField(
        default=list, db_default=[], blank=True, help_text="The touched ops, from which its own are chosen."
    )
    setup = models.ForeignKey(Setup, models.CASCADE, related_name="+")
    platform = models.CharField(max_length=255, blank=True, help_text="Empty until a runner offers one.")

    built_on = models.CharField(max_length=64, blank=True, help_text="The base that an upload named.")
    batch = models.JSONField(
        default=list, blank=True, help_text="The commits of its batch, from the first one's parent."
    )
    inferred_from = models.PositiveSmallIntegerField(
        default=0,
        help_text="How many changes lie between `base` and `head`, where it had no runs of its own.",
    )

    first_asked_at = models.DateTimeField(auto_now_add=True)
    asked_by = models.CharField(max_length=200, blank=True)
    asked_at = models.DateTimeField()
    mutes_as_of = models.DateTimeField(null=True, help_text="When its own change was last asked for.")
    deadline = models.DateTimeField()
    cancelled_by = models.CharField(max_length=200, blank=True)
    rerunning = models.BooleanField(
        default=False, db_default=False, help_text="Until it is judged, its runs reuse no results."
    )

    verdict = models.CharField(max_length=16, choices=choices_of(Verdict), db_index=True)
    reason = models.TextField(blank=True)
    warning = models.TextField(blank=True, db_default="", help_text="Why the verdict is not a plain one.")
    judged_at = models.DateTimeField(null=True)
    counts = models.JSONField(default=dict, help_text="Cases by move.")
    runs = models.ManyToManyField(
        Run, related_name="checks", help_text="All that the verdict rests on or awaits."
    )
    head = models.ForeignKey(Attempt, models.SET_NULL, null=True, related_name="+")
    base = models.ForeignKey(Attempt, models.SET_NULL, null=True, related_name="+")
    timed = models.ForeignKey(Attempt, models.SET_NULL, null=True, related_name="+")
    passed_over = models.ManyToManyField(
        Change,
        related_name="passed_over_by",
        help_text="Between the baseline and this change, and could not run.",
    )

    class Meta:
        ordering = ("id",)
        constraints = [
            models.UniqueConstraint(
                fields=["change", "variant", "tier", "keyword", "scope"], name="one_check_per_question"
            )
        ]

    def __str__(self) -> str:
        words = [
            self.variant,
            self.tier * (self.tier != Tier.QUICK),
            self.keyword and f"only “{self.keyword}”",
            self.scope and f"{'all calls of' if self.is_of_touched_calls else 'only'} {self._ops_in_words}",
        ]
        return ", ".join(filter(None, words))

    @property
    def _ops_in_words(self) -> str:
        if not self.only_ops:
            return "the touched ops"
        ops = " and ".join(self.only_ops) if len(self.only_ops) <= 2 else f"{len(self.only_ops)} ops"
        return f"{ops} of the {len(self.touched)} touched" if len(self.touched) > len(self.only_ops) else ops

    @property
    def is_of_touched_calls(self) -> bool:
        """The touched ops' declared cases are in the deeper tiers' checks."""
        return self.scope == TOUCHED and self.tier == Tier.QUICK

    @property
    def state(self) -> str:
        return state_of(
            self.verdict, self.counts.get(Move.RESULTS_CHANGED), self.warning, self.change.unreached
        )

    @property
    def awaits_ops(self) -> bool:
        """It has yet to be told which ops its change touches."""
        return self.scope == TOUCHED and not (self.touched or self.only_ops)

    @property
    def selection(self) -> Selection:
        return Selection(Tier(self.tier), self.keyword, ops=tuple(self.only_ops))

    @property
    def judged_by_kernels(self) -> dict[str, int]:
        """How many of the head's cases the reference kernels judged, by GPU."""
        report = self.head.report if Tier(self.tier).in_slabs and self.head else None
        return report.judged_by_kernels if report else {}

    @property
    def slowdowns(self) -> list[Timing]:
        return [timing for timing in self.timed.timings if timing.slowed] if self.timed else []


class CaseMove(models.Model):
    """A case whose status changed. The reports hold everything else."""

    found_by = models.ForeignKey(Check, models.CASCADE, related_name="moves")
    case_id = models.TextField()
    move = models.CharField(max_length=20, choices=choices_of(Move))
    before = models.CharField(max_length=12, choices=choices_of(Status))
    after = models.CharField(max_length=12, choices=choices_of(Status))
    note = models.TextField(blank=True)

    class Meta:
        ordering = ("id",)

    def __str__(self) -> str:
        return self.case_id
