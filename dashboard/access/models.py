from django.conf import settings
from django.db import models

from dashboard.models.tokens import TokenHolder


class ApiToken(TokenHolder):
    """Stands for its user in the API, with whatever permissions they have at the time."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100, help_text="What it is for. The log of actions shows it.")
    created_at = models.DateTimeField(auto_now_add=True)
    used_on = models.DateField("last used", null=True, editable=False)

    class Meta:
        ordering = ("id",)
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name


class Strike(models.Model):
    """A login that has not succeeded, counted against one thing, such as the address that it came from."""

    against = models.CharField(max_length=64, db_index=True, help_text="A keyed digest.")
    at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Strike {self.pk}"


class Submission(models.Model):
    """A form that was sent, kept for as long as the same again would be a mistake."""

    digest = models.CharField(max_length=64, unique=True)
    led_to = models.TextField(help_text="Empty while it is being carried out.")
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Submission {self.pk}"
