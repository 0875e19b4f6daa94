from datetime import datetime, timedelta
from functools import cached_property
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from dashboard.models.tokens import TokenHolder
from runner.protocol import Profile


def _attached_since() -> datetime:
    return timezone.now() - timedelta(seconds=settings.OPWATCH_LEASE_SECONDS)


class RunnerQuerySet(models.QuerySet["Runner"]):
    def attached(self) -> Self:
        """Those in service. One that drains counts until its last run ends, so that no check leaves that."""
        at_work = Runner.objects.filter(attempts__state="running")
        return self.filter(Q(draining=False) | Q(pk__in=at_work), seen_at__gte=_attached_since(), fault="")


class Runner(TokenHolder):
    name = models.CharField(max_length=100, unique=True)
    backend = models.CharField(max_length=32, blank=True, editable=False)
    offer = models.JSONField(null=True, editable=False, help_text="The profile that it last sent.")
    fault = models.TextField(blank=True, editable=False, help_text="Why it is out of service.")
    seen_at = models.DateTimeField(null=True, editable=False)
    draining = models.BooleanField(default=False, help_text="It finishes its runs, and is given no more.")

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
        if self.seen_at is None or self.seen_at < _attached_since():
            return "away"
        if self.fault:
            return "out_of_service"
        return "draining" if self.draining else "attached"
