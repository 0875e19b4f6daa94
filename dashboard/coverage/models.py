"""What each change did to coverage. A commit's matrix has no rows: it is read from the source."""

from functools import cached_property

from django.db import models

from dashboard.coverage.lines import Lines
from dashboard.models import Change, Commit, Repository
from opcheck.registry.cells import Cell, devices


class Assessment(models.Model):
    change = models.OneToOneField(Change, models.CASCADE, primary_key=True, related_name="assessment")
    shared = models.BooleanField(help_text="It touches code that any op may depend on.")
    unresolved = models.JSONField(
        default=list, help_text="[[path, line, reason]], in the files that it edits"
    )
    functions = models.JSONField(
        default=list, db_default=[], help_text="Edited public functions that are no op's, by their files."
    )
    problem = models.TextField(blank=True, help_text="Why it could not be read.")
    basis = models.CharField(
        max_length=16,
        blank=True,
        db_default="",
        help_text="A digest of the scan and the ops that it knew. Once that differs, it is read again.",
    )

    def __str__(self) -> str:
        return f"Coverage of {self.change}"


class TouchedOp(models.Model):
    assessment = models.ForeignKey(Assessment, models.CASCADE, related_name="ops")
    op = models.TextField(db_index=True)
    checked_by = models.JSONField(help_text="opcheck's ops that cover it.")

    class Meta:
        ordering = ("op",)

    def __str__(self) -> str:
        return self.op


class ReportedOp(models.Model):
    """An op that a repository's reports have and this server's opcheck lacks, as one of its op file does."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="reported_ops", db_index=False)
    op = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "op"], name="one_row_per_reported_op")]

    def __str__(self) -> str:
        return self.op


class CellMove(models.Model):
    """A cell that a change added to some builds, or removed from them."""

    assessment = models.ForeignKey(Assessment, models.CASCADE, related_name="moves")
    added = models.BooleanField()
    op = models.TextField()
    kernel = models.TextField(db_index=True)
    backend = models.CharField(max_length=16)
    dtype = models.TextField()
    legacy = models.BooleanField()
    profiles = models.CharField(max_length=64, help_text="Separated by spaces.")
    path = models.TextField()
    line = models.PositiveIntegerField()
    untested = models.BooleanField()

    class Meta:
        ordering = ("id",)

    def __str__(self) -> str:
        return f"{self.kernel} on {self.backend} in {self.dtype}"

    @property
    def cell(self) -> Cell:
        return Cell(self.kernel, self.backend, self.dtype, self.legacy)

    @property
    def devices(self) -> list[str]:
        return devices(self.backend, frozenset(self.profiles.split()))


class LineReport(models.Model):
    """What is kept of an uploaded report: the lines of each op, and those that the commit's changes add."""

    commit = models.ForeignKey(Commit, models.CASCADE, related_name="line_reports", db_index=False)
    name = models.CharField(max_length=64)
    uploaded_by = models.CharField(max_length=100)
    uploaded_at = models.DateTimeField(auto_now=True)
    ops = models.JSONField(help_text="{op: {path: [lines that ran, lines that did not]}}")
    changed = models.JSONField(help_text="The same, by the base of each change.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["commit", "name"], name="one_line_report_per_name")]

    def __str__(self) -> str:
        return f"{self.name} at {self.commit}"

    @cached_property
    def lines_by_op(self) -> dict[str, Lines]:
        return {op: Lines.from_json(files) for op, files in self.ops.items()}
