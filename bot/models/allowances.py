from django.db import models
from django.utils import timezone

from bot.models.links import Link


class Spending(models.Model):
    """How much of one of its allowances of requests a link has used."""

    link = models.ForeignKey(Link, models.CASCADE, related_name="+", db_index=False)
    purpose = models.CharField(max_length=20)
    repaid_at = models.DateTimeField(default=timezone.now, help_text="When the allowance is whole again.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["link", "purpose"], name="one_spending_per_purpose")]

    def __str__(self) -> str:
        return f"{self.purpose} of {self.link}"
