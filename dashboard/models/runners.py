import hashlib
import secrets
from datetime import datetime, timedelta
from functools import cached_property
from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from runner.protocol import Profile


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _attached_since() -> datetime:
    return timezone.now() - timedelta(seconds=settings.OPWATCH_LEASE_SECONDS)


class RunnerQuerySet(models.QuerySet["Runner"]):
    def with_token(self, token: str) -> Self:
        return self.filter(token_digest=_digest(token))

    def attached(self) -> Self:
        return self.filter(seen_at__gte=_attached_since())


class Runner(models.Model):
    name = models.CharField(max_length=100, unique=True)
    token_digest = models.CharField(max_length=64, blank=True, db_index=True, editable=False)
    backend = models.CharField(max_length=32, blank=True, editable=False)
    offer = models.JSONField(null=True, editable=False, help_text="The profile that it last sent.")
    seen_at = models.DateTimeField(null=True, editable=False)

    objects = RunnerQuerySet.as_manager()

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def profile(self) -> Profile:
        return Profile.model_validate(self.offer)

    @property
    def state(self) -> str:
        if not self.token_digest:
            return "revoked"
        return "attached" if self.seen_at and self.seen_at >= _attached_since() else "away"

    def issue_token(self) -> str:
        """Replaces the last one. Only a digest is kept, so the token can be shown this once."""
        token = f"opw_{secrets.token_urlsafe(32)}"
        self.token_digest = _digest(token)
        self.save(update_fields=["token_digest"])
        return token
