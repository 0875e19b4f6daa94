from django.db import models

from dashboard.models.repositories import Repository


class MissingSubmodule(models.Model):
    """One that could not be had when a tree's files were last listed for a runner."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+", db_index=False)
    tree = models.CharField(max_length=64)
    path = models.TextField()
    why = models.TextField()

    class Meta:
        ordering = ("id",)
        indexes = [models.Index(fields=["repository", "tree"], name="missing_submodules_by_tree")]

    def __str__(self) -> str:
        return f"The submodule {self.path:.200} cannot be had: {self.why}."
