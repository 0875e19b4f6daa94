from django.db import models

from dashboard.models.repositories import Repository
from dashboard.models.runs import Run


class Find(models.Model):
    """A drawn case that the nightly fuzzing saw fail, and that stays as a case of the repository."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="finds", db_index=False)
    case_id = models.CharField(max_length=200)
    active = models.BooleanField(
        default=True, help_text="Unticked, it is not run, and its cause is not found again while it fails."
    )
    variant = models.CharField(max_length=32, help_text="Where it was found. It runs on all.")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    message = models.TextField(blank=True)
    found_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ("id",)
        verbose_name = "fuzz find"
        constraints = [models.UniqueConstraint(fields=["repository", "case_id"], name="one_find_per_case")]

    def __str__(self) -> str:
        return self.case_id
