"""The shares of the rate limit for work that can wait. The rest is kept for verdicts."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F, Value
from django.db.models.functions import Greatest
from django.utils import timezone

from bot.models import Link, Spending, Write

RESERVE = 1000
"""Requests of the hourly limit that are left for new heads, commands and verdicts."""
MOST_WRITES = 400
"""Of GitHub's 500 an hour. What is read of other CI ends in edits of comments."""


def is_short(link: Link) -> bool:
    return link.rate_limit_left is not None and link.rate_limit_left < RESERVE


@dataclass(frozen=True)
class Allowance:
    """`burst` charged requests at once, and after those `hourly` an hour."""

    purpose: str
    burst: int
    hourly: int

    def is_open(self, link: Link) -> bool:
        now = timezone.now()
        spent = Spending.objects.filter(link=link, purpose=self.purpose)
        return not (
            is_short(link)
            or spent.filter(repaid_at__gt=now + self._earning(self.burst)).exists()
            or Write.objects.filter(at__gt=now - timedelta(hours=1)).count() >= MOST_WRITES
        )

    def charge(self, link: Link, requests: int) -> None:
        if requests:
            spending, _ = Spending.objects.get_or_create(link=link, purpose=self.purpose)
            repaid_at = Greatest(F("repaid_at"), Value(timezone.now())) + self._earning(requests)
            Spending.objects.filter(pk=spending.pk).update(repaid_at=repaid_at)

    def _earning(self, requests: int) -> timedelta:
        return timedelta(hours=requests / self.hourly)


OTHER_CI = Allowance("other CI", burst=100, hourly=800)
"""For reading checks that have moved."""
ROTATION = Allowance("rotation", burst=10, hourly=45)
"""For looks that find nothing new. Those cost, as each new token of an App outdates every ETag."""
