from django.db import models

from changes.reviews.checks import Marked
from changes.reviews.drift import Drift
from changes.reviews.waiting import Party, Reason, Stance
from dashboard.models import Change, PullRequest
from dashboard.models.choices import choices_of
from dashboard.triage.wording import PARTIES, REASONS


class Review(models.Model):
    """The last word of a reviewer who has a say, and what has changed since."""

    pull = models.ForeignKey(PullRequest, models.CASCADE, related_name="reviews", db_index=False)
    reviewer = models.TextField()
    stance = models.CharField(max_length=20, choices=choices_of(Stance))
    sha = models.CharField(max_length=64, blank=True, help_text="The head that they read.")
    said_at = models.DateTimeField()
    answered = models.BooleanField(default=False)

    compared_with = models.ForeignKey(Change, models.SET_NULL, null=True, related_name="+")
    drift = models.CharField(max_length=10, choices=choices_of(Drift), default=Drift.UNKNOWN.value)
    diff = models.TextField(blank=True)
    files = models.PositiveIntegerField(default=0)
    added = models.PositiveIntegerField(default=0)
    deleted = models.PositiveIntegerField(default=0)
    conflicts = models.BooleanField(default=False)
    cut = models.BooleanField(default=False)

    class Meta:
        ordering = ("said_at", "id")
        constraints = [models.UniqueConstraint(fields=["pull", "reviewer"], name="one_review_per_reviewer")]

    def __str__(self) -> str:
        return f"{self.reviewer} on {self.pull}"


class Standing(models.Model):
    """How a pull request stands: what its forge last said, and what the inbox makes of that."""

    pull = models.OneToOneField(PullRequest, models.CASCADE, primary_key=True, related_name="standing")
    opened_at = models.DateTimeField(null=True)
    active_at = models.DateTimeField(null=True, help_text="When a person last pushed or wrote.")
    requested = models.JSONField(default=list, help_text="Those who are asked for a review.")
    conflicts = models.BooleanField(default=False)
    blocked = models.BooleanField(default=False)
    undecided = models.BooleanField(default=False, db_default=False, help_text="Whether it conflicts.")
    lacks_fix = models.BooleanField(default=False)
    checks = models.JSONField(default=list)
    checked_sha = models.CharField(max_length=64, blank=True)

    reason = models.CharField(max_length=20, choices=choices_of(Reason), blank=True)
    names = models.JSONField(default=list, help_text="The reviewers or the checks behind the reason.")
    waits_for = models.CharField(max_length=10, choices=choices_of(Party), blank=True)
    since = models.DateTimeField(null=True)
    rank = models.PositiveSmallIntegerField(default=0)
    findings = models.PositiveIntegerField(default=0)
    labels = models.JSONField(default=list, help_text="The suggested ones.")

    def __str__(self) -> str:
        return f"{self.pull} waits for {self.waits_for}"

    @property
    def why(self) -> str:
        words = REASONS.get(self.reason, "")
        # Only one that is approved and harmful has the first rank.
        return f"approved, but {words}" if words and self.rank == 0 else words

    @property
    def whom(self) -> str:
        return PARTIES.get(self.waits_for, "")

    @property
    def other_checks(self) -> list[Marked]:
        """None of an earlier head's."""
        return [Marked(**each) for each in self.checks] if self.checked_sha == self.pull.head_sha else []


class Facet(models.Model):
    """Something by which the inbox finds an open pull request."""

    class Kind(models.TextChoices):
        REVIEWER = "reviewer"
        AREA = "area"

    standing = models.ForeignKey(Standing, models.CASCADE, related_name="facets")
    kind = models.CharField(max_length=10, choices=Kind)
    value = models.CharField(max_length=200, help_text="In lower case.")

    class Meta:
        indexes = [models.Index(fields=["kind", "value"], name="facets_by_value")]

    def __str__(self) -> str:
        return f"{self.kind} {self.value}"
