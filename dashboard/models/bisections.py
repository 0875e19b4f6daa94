from django.db import models

from dashboard.models.checks import Check
from dashboard.models.choices import choices_of
from dashboard.models.history import Change
from dashboard.models.repositories import Branch
from dashboard.models.runs import Run, Setup
from opcheck.core.selection import Selection, Tier


class Bisection(models.Model):
    """The question "since which change of this branch does this case fail?"."""

    class State(models.TextChoices):
        SEARCHING = "searching"
        FOUND = "found"
        INCONCLUSIVE = "inconclusive"

    branch = models.ForeignKey(Branch, models.CASCADE, related_name="bisections")
    start = models.ForeignKey(Change, models.CASCADE, related_name="bisections", help_text="It fails here.")
    case_id = models.TextField()
    variant = models.CharField(max_length=32)
    tier = models.CharField(max_length=10, choices=choices_of(Tier))
    setup = models.ForeignKey(Setup, models.CASCADE, related_name="+")
    platform = models.CharField(max_length=255)
    asked_by = models.CharField(max_length=200)
    asked_at = models.DateTimeField()
    cancelled_by = models.CharField(max_length=200, blank=True)

    state = models.CharField(max_length=12, choices=State, default=State.SEARCHING, db_index=True)
    reason = models.TextField(blank=True, help_text="How far it has got, or how it ended.")
    runs = models.ManyToManyField(Run, related_name="bisections")
    confirmation = models.ForeignKey(
        Check, models.SET_NULL, null=True, related_name="+", help_text="Judges the suspect, with repeats."
    )

    class Meta:
        ordering = ("-id",)
        constraints = [
            models.UniqueConstraint(fields=["start", "variant", "case_id"], name="one_bisection_per_question")
        ]

    def __str__(self) -> str:
        return f"{self.case_id} at {self.start}"

    @property
    def selection(self) -> Selection:
        return Selection(Tier(self.tier), ids=(self.case_id,))

    @property
    def culprit(self) -> Change | None:
        return self.confirmation.change if self.confirmation and self.state == self.State.FOUND else None
