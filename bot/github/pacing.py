"""Staying inside GitHub's rate limits."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.utils import timezone

from bot.github.errors import Paused
from bot.models import Link, Write

_WRITE_LIMITS = ((timedelta(hours=1), 500), (timedelta(minutes=1), 80))


def limited_until(status: int, headers: Mapping[str, str], body: str) -> datetime | None:
    """None unless this reply is a rate limit, which comes as 403 or 429."""
    now = timezone.now()
    exhausted = headers.get("x-ratelimit-remaining") == "0"
    if status not in (403, 429):
        return None
    if (seconds := headers.get("retry-after", "")).isdigit():
        return now + timedelta(seconds=int(seconds))
    if exhausted and (reset := headers.get("x-ratelimit-reset", "")).isdigit():
        return max(datetime.fromtimestamp(int(reset), UTC), now + timedelta(seconds=1))
    return now + timedelta(minutes=1) if status == 429 or exhausted or "rate limit" in body.lower() else None


@transaction.atomic
def count_write() -> None:
    """Raises Paused where one more would be too many."""
    Link.objects.select_for_update(no_key=True).order_by("pk").first()  # or two could take the last write
    now = timezone.now()
    for window, most in _WRITE_LIMITS:
        if oldest := Write.objects.filter(at__gt=now - window).order_by("-at")[most - 1 : most].first():
            raise Paused(oldest.at + window)
    Write.objects.filter(at__lte=now - _WRITE_LIMITS[0][0]).delete()
    Write.objects.create(at=now)
