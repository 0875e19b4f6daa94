from django.db import models

from dashboard.models.repositories import Repository


class Mute(models.Model):
    """A known failure, which blames no change until it expires."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="mutes")
    pattern = models.CharField(
        max_length=200, help_text="A case's id. * stands for any text: sum/*/bfloat16/*"
    )
    variant = models.CharField(max_length=32, blank=True, help_text="Empty for every variant.")
    reason = models.TextField()
    expires_at = models.DateTimeField()
    muted_by = models.CharField(max_length=200, editable=False)

    def __str__(self) -> str:
        return self.pattern

    @property
    def note(self) -> str:
        return f"Muted by {self.muted_by} until {self.expires_at:%Y-%m-%d}: {self.reason}"
