from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.db import models
from django.utils import timezone

from changes.triage.findings import Finding
from dashboard.models import Change, PullRequest

if TYPE_CHECKING:
    from changes.routing.routes import Routing


class Reading(models.Model):
    """What triage made of a change."""

    change = models.OneToOneField(Change, models.CASCADE, primary_key=True, related_name="reading")
    found = models.JSONField(default=list, help_text="Findings, the weightiest first.")
    found_with = models.CharField(max_length=16, help_text="A digest of the rules and the description.")
    routed = models.JSONField()
    routed_with = models.CharField(max_length=16, help_text="A digest of the title, the areas and the split.")

    def __str__(self) -> str:
        return f"Triage of {self.change}"

    @property
    def findings(self) -> list[Finding]:
        return [Finding(**each) for each in self.found]

    @cached_property
    def routing(self) -> "Routing":
        from changes.routing.labels import Kind, Label  # most commands never route
        from changes.routing.reviewers import Reviewer
        from changes.routing.routes import Routing

        def people(rows: list[dict[str, Any]]) -> tuple[Reviewer, ...]:
            return tuple(Reviewer(**row) for row in rows)

        return Routing(
            tuple(Label(Kind(row["kind"]), row["value"]) for row in self.routed["labels"]),
            people(self.routed["reviewers"]),
            tuple(map(people, self.routed["part_reviewers"])),
            self.routed.get("owners_problem", ""),
        )


class Dismissal(models.Model):
    """A person's word that a finding needs nothing done. It holds for every head of the pull request."""

    pull = models.ForeignKey(PullRequest, models.CASCADE, related_name="dismissals", db_index=False)
    key = models.CharField(max_length=12)
    change = models.ForeignKey(
        Change, models.SET_NULL, null=True, related_name="+", help_text="Its head at the time."
    )
    by = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pull", "key"], name="one_dismissal_per_finding")]
        permissions = [("triage", "Can dismiss findings and close follow-ups")]

    def __str__(self) -> str:
        return f"{self.key} on {self.pull}"
