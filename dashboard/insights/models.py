"""Indexes over the results, so that no page reads more as the history grows. All of it can be rebuilt."""

from django.db import models

from dashboard.models import Branch, Change, Check, Placement, Repository, Run

_KIND = ("inferred", "baseline", "narrowed", "imports", "recheck")


class PlacedVerdict(models.Model):
    """A change's verdict, in the order of a branch. Changes that were never run have none."""

    placement = models.OneToOneField(Placement, models.CASCADE, primary_key=True, related_name="judged")
    branch = models.ForeignKey(Branch, models.CASCADE, related_name="verdicts", db_index=False)
    position = models.PositiveIntegerField()
    verdict = models.CharField(max_length=16)

    class Meta:
        indexes = [
            models.Index(fields=["branch", "position"], name="verdicts_in_order"),
            models.Index(fields=["branch", "verdict", "position"], name="verdicts_by_kind"),
        ]

    def __str__(self) -> str:
        return self.verdict


class Lane(models.Model):
    """One variant's results of one tier along a branch. Changes on no branch share lanes without one."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="lanes")
    branch = models.ForeignKey(Branch, models.CASCADE, null=True, related_name="lanes", db_index=False)
    variant = models.CharField(max_length=32)
    tier = models.CharField(max_length=10)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["branch", "variant", "tier"], name="one_lane_per_branch"),
            models.UniqueConstraint(
                fields=["repository", "variant", "tier"],
                condition=models.Q(branch=None),
                name="one_lane_off_the_branches",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.variant}, {self.tier}"


class CaseList(models.Model):
    """Sorted case ids, a line each. Thousands of readings share one."""

    digest = models.CharField(max_length=32, primary_key=True)
    ids = models.TextField()

    def __str__(self) -> str:
        return self.digest


class Recheck(models.Model):
    """A run, at one change, of a deeper tier's cases that were known to fail. See judging/rechecks.py."""

    lane = models.ForeignKey(Lane, models.CASCADE, related_name="+", db_index=False)
    placement = models.ForeignKey(Placement, models.CASCADE, related_name="+")
    follows = models.ForeignKey(Check, models.CASCADE, related_name="+", help_text="The quick tier's.")
    run = models.ForeignKey(Run, models.CASCADE, related_name="rechecks")
    deadline = models.DateTimeField(null=True, db_index=True, help_text="Empty once its run has been read.")

    def __str__(self) -> str:
        return f"Recheck in run {self.run_id}"


class Reading(models.Model):
    """A judged check's results at three bytes a case, in the order of a case list. See packing.py."""

    of = models.ForeignKey(Check, models.CASCADE, related_name="readings")
    placement = models.ForeignKey(Placement, models.CASCADE, null=True, related_name="+")
    lane = models.ForeignKey(Lane, models.CASCADE, related_name="readings", db_index=False)
    position = models.PositiveBigIntegerField(help_text="On the lane's branch, or else the change's id.")
    source = models.CharField(max_length=32, help_text="A digest of what it was made from.")
    narrowed = models.BooleanField(help_text="Only some of the tier's cases were run.")
    inferred = models.BooleanField(help_text="The results are those of a later commit of its batch.")
    baseline = models.BooleanField(
        default=False, help_text="It is of the check's baseline, whose change has no reading of its own."
    )
    inherited = models.TextField(
        blank=True, db_default="", help_text="The ops that ran an extended target's code, a line each."
    )
    recheck = models.OneToOneField(
        Recheck, models.CASCADE, null=True, help_text="Its results are that run's, and not the check's."
    )
    mends = models.BooleanField(
        default=False, db_default=False, help_text="It is narrowed, and ends a failure of an earlier reading."
    )
    unsettled = models.JSONField(
        default=dict,
        db_default={},
        help_text="The skipped cases that did not pass when they last ran, with that status and position.",
    )
    imports = models.BooleanField()
    failing = models.PositiveIntegerField()
    cases = models.ForeignKey(CaseList, models.PROTECT, related_name="+", db_index=False)
    timed = models.ForeignKey(CaseList, models.PROTECT, related_name="+", db_index=False)
    times = models.BinaryField()
    statuses = models.TextField()
    errors = models.BinaryField()

    class Meta:
        indexes = [
            models.Index(fields=["lane", "position"], name="readings_in_order"),
            # SQLite reaches a column that lies behind the results only by reading those, 44 kB a row.
            models.Index(
                fields=["lane", "position", *_KIND, "of", "cases", "timed", "failing"],
                name="readings_at_a_glance",
            ),
            models.Index(
                fields=["lane", "position"], condition=models.Q(mends=True), name="mending_readings"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.lane} at {self.position}"

    @property
    def change_id(self) -> int:
        return self.placement.change_id if self.placement else self.position


class Excerpt(models.Model):
    """A judged check's two reports, kept to the cases that moved or fail on both sides."""

    of = models.OneToOneField(Check, models.CASCADE, primary_key=True, related_name="excerpt")
    source = models.CharField(max_length=32, help_text="A digest of what it was made from.")
    case_count = models.PositiveIntegerField(help_text="Of the head's whole report.")
    head = models.BinaryField()
    head_index = models.BinaryField()
    base = models.BinaryField()
    base_index = models.BinaryField()

    def __str__(self) -> str:
        return f"Excerpt of check {self.pk}"


class Breakage(models.Model):
    """A case got worse on a branch."""

    reading = models.ForeignKey(Reading, models.CASCADE, related_name="breakages")
    lane = models.ForeignKey(Lane, models.CASCADE, related_name="+", db_index=False)
    position = models.PositiveIntegerField()
    case_id = models.TextField()  # empty for the import, on which every case depends
    status = models.CharField(max_length=12)
    was = models.CharField(max_length=12, blank=True, db_default="", help_text="Its status before, if known.")
    blamed = models.BooleanField(help_text="The check confirmed that its change did it.")
    last_good = models.PositiveIntegerField(null=True, help_text="Where it was last better, if not blamed.")

    class Meta:
        indexes = [models.Index(fields=["lane", "case_id", "blamed", "position"], name="breakages_by_case")]

    def __str__(self) -> str:
        return self.case_id


class Unread(models.Model):
    """A change whose readings may be behind its checks."""

    change = models.OneToOneField(Change, models.CASCADE, primary_key=True, related_name="+")

    def __str__(self) -> str:
        return str(self.change)


class Word(models.Model):
    """A word of a change's title or authors. On PostgreSQL a migration makes `text` sort by code point."""

    pk = models.CompositePrimaryKey("repository_id", "text", "change_id")
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+", db_index=False)
    text = models.CharField(max_length=40)
    # Changes go only with their repository, and an index for deleting them would double the table.
    change = models.ForeignKey(
        Change, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )

    def __str__(self) -> str:
        return self.text


class WordMark(models.Model):
    """How far a repository's words have been indexed. Search reads the changes after it one by one."""

    repository = models.OneToOneField(Repository, models.CASCADE, primary_key=True, related_name="+")
    last_change = models.PositiveBigIntegerField(default=0)
    edition = models.PositiveSmallIntegerField(default=0, db_default=0)

    def __str__(self) -> str:
        return f"Words of {self.repository}"
