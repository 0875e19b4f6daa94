"""What changes are to one another. All of it can be traced again from the history."""

from django.db import models

from changes.lineage.lineages import Evidence, Relation
from dashboard.models import Change, Repository
from dashboard.models.choices import choices_of


class Descent(models.Model):
    """`change` backports, reverts or relands `origin`. One on no watched branch has a number or a sha."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="origins")
    relation = models.CharField(max_length=16, choices=choices_of(Relation))
    evidence = models.CharField(max_length=10, choices=choices_of(Evidence))
    origin = models.ForeignKey(Change, models.CASCADE, null=True, related_name="offspring")
    number = models.PositiveIntegerField(null=True)
    sha = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return f"{self.change} {self.get_relation_display()} {self.origin or self.number or self.sha}"


class TracedHistory(models.Model):
    """How far a repository's branches have been traced."""

    repository = models.OneToOneField(Repository, models.CASCADE, primary_key=True, related_name="+")
    trunk = models.CharField(max_length=255)
    tips = models.JSONField(help_text="By branch.")
    last_placement = models.PositiveBigIntegerField()

    def __str__(self) -> str:
        return f"Lineage of {self.repository}"


class TracedPull(models.Model):
    """A change that was traced with its pull request's words, which can be edited at any time."""

    change = models.OneToOneField(Change, models.CASCADE, primary_key=True, related_name="traced")
    digest = models.CharField(max_length=64, help_text="Of all that it was traced from.")

    def __str__(self) -> str:
        return f"Lineage of {self.change}"
