"""The mutes that are in force."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase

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


def mutes_in_force(repository: Repository) -> list[Muting]:
    """The next to expire first."""
    mutes = repository.mutes.filter(expires_at__gt=timezone.now()).order_by("expires_at", "id")
    return [Muting(*row) for row in mutes.values_list(*Muting.__dataclass_fields__)]


def mute_of(mutes: Iterable[Muting], case_id: str, variant: str) -> Muting | None:
    return next((mute for mute in mutes if mute.covers(case_id, variant)), None)
