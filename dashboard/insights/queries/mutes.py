"""The mutes that are in force."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from fnmatch import fnmatchcase, translate
from functools import lru_cache

from django.utils import timezone

from dashboard.models import Repository


@dataclass(frozen=True)
class Muting:
    id: int
    pattern: str
    variant: str
    reason: str
    muted_by: str
    expires_at: datetime

    def covers(self, case_id: str, variant: str) -> bool:
        return self.variant in ("", variant) and fnmatchcase(case_id, self.pattern)


def mutes_in_force(repository: Repository, ending_within: timedelta | None = None) -> list[Muting]:
    """The next to expire first."""
    now = timezone.now()
    mutes = repository.mutes.filter(expires_at__gt=now).order_by("expires_at", "id")
    if ending_within:
        mutes = mutes.filter(expires_at__lt=now + ending_within)
    return [Muting(*row) for row in mutes.values_list(*Muting.__dataclass_fields__)]


def mute_of(mutes: Iterable[Muting], case_id: str, variant: str) -> Muting | None:
    return next((mute for mute in mutes if mute.covers(case_id, variant)), None)


def muted_among(mutes: Iterable[Muting], case_ids: Iterable[str], variant: str) -> set[str]:
    patterns = tuple(mute.pattern for mute in mutes if mute.variant in ("", variant))
    return set(filter(_any_of(patterns).match, case_ids)) if patterns else set()


@lru_cache(maxsize=32)
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))
