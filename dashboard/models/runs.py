import zlib
from collections.abc import Collection
from functools import cached_property
from typing import Self

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from dashboard.models import outlines, packed_reports
from dashboard.models.choices import choices_of
from dashboard.models.history import Change, Commit
from dashboard.models.repositories import Repository
from dashboard.models.runners import Runner
from opcheck.core.report import Report
from opcheck.core.selection import Selection, Tier, is_api
from opcheck.core.timing import Timing
from runner.protocol import Recipe


class Setup(models.Model):
    """A variant's settings as they stood when a run was asked for, shared by all runs that use them."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="setups")
    digest = models.CharField(max_length=64)
    backend = models.CharField(max_length=32, blank=True, help_text="Empty where the reports are uploaded.")
    settings = models.JSONField()
    has_ops_file = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "digest"], name="one_setup_per_digest")]

    def __str__(self) -> str:
        return f"{self.recipe.backend}, {self.recipe.mode}"

    @property
    def uploaded(self) -> bool:
        return not self.backend

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe.model_validate(self.settings)


class Run(models.Model):
    """Some cases, on one tree, on one platform. Whoever needs the same again gets this run."""

    key = models.CharField(max_length=64, unique=True, help_text="A digest of all that must match for reuse.")
    setup = models.ForeignKey(Setup, models.CASCADE, related_name="runs")
    commit = models.ForeignKey(Commit, models.CASCADE, related_name="runs")
    against = models.ForeignKey(
        Commit, models.CASCADE, null=True, related_name="+", help_text="Set where the run times the two."
    )
    platform = models.CharField(max_length=255)
    tier = models.CharField(max_length=10, choices=choices_of(Tier))
    keyword = models.TextField(blank=True)
    only_ops = models.JSONField(default=list, blank=True)
    case_ids = models.JSONField(default=list, blank=True)
    repeats = models.PositiveSmallIntegerField(default=1)
    fuzz_seconds = models.PositiveIntegerField(
        default=0, db_default=0, help_text="Set where the run draws its cases, and reports only the finds."
    )
    records = models.CharField(
        max_length=10,
        blank=True,
        db_default="",
        db_index=True,
        help_text="Set where it records calls: from what.",
    )
    wheel = models.CharField(
        max_length=64, blank=True, db_index=True, help_text="Its digest, if one was run."
    )
    confirming = models.BooleanField(default=False)
    pairing = models.CharField(
        max_length=64,
        blank=True,
        db_default="",
        db_index=True,
        help_text="Runs with the same go to one runner.",
    )
    patience = models.PositiveSmallIntegerField(
        default=1, db_default=1, help_text="The factor on the settings' time limits."
    )
    traces = models.ForeignKey(
        Change,
        models.CASCADE,
        null=True,
        related_name="+",
        help_text="Set where it is only to show which cases reach this change's lines.",
    )
    basis = models.CharField(
        max_length=64,
        blank=True,
        db_default="",
        db_index=True,
        help_text="Runs with the same can take the results of single ops from this one's.",
    )
    result = models.ForeignKey(
        "Attempt",
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The latest attempt that concluded.",
    )

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def latest_attempt(self) -> "Attempt | None":
        """None while an upload is awaited."""
        return max(
            self.attempts.all(), key=lambda attempt: attempt.pk, default=None
        )  # a prefetch serves this

    @property
    def selection(self) -> Selection:
        """In the quick tier, recorded calls that nothing names have only their basic cases."""
        named = self.keyword or self.case_ids or any(map(is_api, self.only_ops))
        return Selection(
            Tier(self.tier),
            self.keyword,
            tuple(self.case_ids),
            self.repeats,
            ops=tuple(self.only_ops),
            basic_calls=self.tier == Tier.QUICK and not named and bool(self.setup.recipe.calls),
        )


class AttemptQuerySet(models.QuerySet["Attempt"]):
    def active(self) -> Self:
        return self.filter(state__in=Attempt.ACTIVE)

    def queue(self) -> Self:
        return self.filter(state=Attempt.State.QUEUED).order_by("-priority", "id")

    def light(self) -> Self:
        return self.defer(*Attempt.PACKED)


class Attempt(models.Model):
    """One try at a run. These rows are the queue, and the record of it: none is ever deleted."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        BROKEN = "broken"
        LOST = "lost"
        CANCELLED = "cancelled"
        WITHDRAWN = "withdrawn"

    class Priority(models.IntegerChoices):
        PROVING = 5
        ROUTINE = 10
        OPEN_PULL = 15
        BEHIND = 17
        ASKED = 20
        CONFIRMING = 30
        MERGE_QUEUE = 40

    ACTIVE = (State.QUEUED, State.RUNNING)
    PACKED = ("packed_report", "packed_index", "packed_outline", "packed_log")

    run = models.ForeignKey(Run, models.CASCADE, related_name="attempts")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    priority = models.PositiveSmallIntegerField(choices=Priority)
    asked_by = models.CharField(max_length=200, blank=True, help_text="Empty when Opwatch asked by itself.")
    reason = models.TextField()
    case_ids = models.JSONField(
        default=list, blank=True, help_text="When only some of the run's cases are redone."
    )
    runner = models.ForeignKey(Runner, models.PROTECT, null=True, related_name="attempts")
    lease = models.UUIDField(null=True, unique=True)
    lease_expires_at = models.DateTimeField(null=True)
    cases_done = models.PositiveIntegerField(default=0)
    cases_total = models.PositiveIntegerField(default=0)
    queued_at = models.DateTimeField(default=timezone.now)
    not_before = models.DateTimeField(null=True, help_text="Set while it waits for its wheel.")
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)
    measured = models.JSONField(default=list, help_text="The timings, of a run that times.")
    packed_report = models.BinaryField(default=b"")
    packed_index = models.BinaryField(null=True, help_text="Of the report. An earlier release wrote none.")
    packed_outline = models.BinaryField(null=True, help_text="Of the report. An earlier release wrote none.")
    packed_log = models.BinaryField(default=b"")

    objects = AttemptQuerySet.as_manager()

    class Meta:
        ordering = ("id",)
        constraints = [
            models.UniqueConstraint(
                fields=["run"],
                condition=Q(state__in=["queued", "running"]),
                name="one_active_attempt_per_run",
            )
        ]
        indexes = [models.Index(fields=["state", "-priority", "id"], name="the_queue")]

    def __str__(self) -> str:
        return f"Attempt {self.pk}"

    @cached_property
    def report(self) -> Report | None:
        stream, index = self._stored_report()
        return packed_reports.unpack(stream, index) if stream else None

    @cached_property
    def outline(self) -> outlines.Outline | None:
        return outlines.unpack(bytes(self.packed_outline)) if self.packed_outline else None

    def abridged(self, ops: Collection[str] = ()) -> Report | None:
        """Its report with at least its outline's cases, and all those of `ops`."""
        if self.outline is None or 2 * len(ops) > len(self.outline.fingerprints):
            return self.report
        if not ops:
            return self.outline.report
        stream, index = self._stored_report()
        return self.outline.filled_in(packed_reports.Index.unpack(index or b"").blocks_with(stream, ops))

    def beside(self, other: "Attempt", ops: Collection[str] = ()) -> Report | None:
        """Its report, less cases of which none can have moved between the two. `ops` are kept whole."""
        if self.outline is None or other.outline is None:
            return self.report
        return self.abridged(self.outline.ops_unlike(other.outline).union(ops))

    @cached_property
    def timings(self) -> list[Timing]:
        return [Timing(**each) for each in self.measured]

    @property
    def log(self) -> str:
        return zlib.decompress(self.packed_log).decode() if self.packed_log else ""

    @property
    def seconds(self) -> float | None:
        if self.started_at is None:
            return None
        return ((self.ended_at or timezone.now()) - self.started_at).total_seconds()

    def pack(self, report: Report | None, log: str) -> None:
        self.packed_report, index = packed_reports.pack(report) if report else (b"", None)
        self.packed_index = index.pack() if index else None
        self.packed_outline = outlines.Outline.of(report).pack() if report else None
        self.packed_log = zlib.compress(log.encode())

    def _stored_report(self) -> tuple[bytes, bytes | None]:
        if deferred := self.get_deferred_fields() & {"packed_report", "packed_index"}:
            self.refresh_from_db(fields=deferred)
        return bytes(self.packed_report), self.packed_index


class OpSummary(models.Model):
    """How many of an op's cases had each status, in a run's result."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="ops", db_index=False)
    op = models.TextField()
    passed = models.PositiveIntegerField()
    imprecise = models.PositiveIntegerField()
    failing = models.PositiveIntegerField()
    unsupported = models.PositiveIntegerField()
    skipped = models.PositiveIntegerField()
    digest = models.CharField(max_length=64, blank=True, db_default="", help_text="The op's, on its runner.")
    inherited = models.BooleanField(
        default=False, db_default=False, help_text="It ran the code of the target that the adapter extends."
    )

    class Meta:
        ordering = ("op",)
        constraints = [models.UniqueConstraint(fields=["run", "op"], name="one_summary_per_op")]

    def __str__(self) -> str:
        return self.op

    @property
    def checked(self) -> int:
        return 0 if self.inherited else self.passed + self.imprecise + self.failing
