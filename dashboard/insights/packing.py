"""A report's statuses as a string that SQL can slice, a letter each, and where each case stands in it."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from dashboard.models import outlines, packed_reports
from opcheck.core.report import Status

LETTERS = packed_reports.LETTERS
STATUSES = {letter: status for status, letter in LETTERS.items()}
FAILING = "".join(letter for status, letter in LETTERS.items() if status.fails)
WORKING = "".join(letter for status, letter in LETTERS.items() if status.works)


@dataclass(frozen=True)
class Layout:
    """Sorted ids, so that an op's cases lie side by side, and so do those of each direction and dtype."""

    ids: tuple[str, ...]

    @cached_property
    def digest(self) -> str:
        return outlines.digest_of(self.ids)

    @cached_property
    def ops(self) -> dict[str, slice]:
        """An uploaded id without a slash is an op of one case."""
        names = dict.fromkeys(id.partition("/")[0] for id in self.ids)
        return {op: self.under(f"{op}/") if self.ids[self.under(f"{op}/")] else self.only(op) for op in names}

    @cached_property
    def kinds(self) -> dict[str, slice]:
        """By op, direction and dtype."""
        kinds = dict.fromkeys("/".join(id.split("/", 3)[:3]) for id in self.ids if id.count("/") > 2)
        return {kind: self.under(f"{kind}/") for kind in kinds}

    def of_op(self, op: str) -> slice:
        return self.ops.get(op, slice(0, 0))

    def under(self, prefix: str) -> slice:
        return slice(bisect_left(self.ids, prefix), bisect_left(self.ids, f"{prefix}\U0010ffff"))

    def only(self, id: str) -> slice:
        start = bisect_left(self.ids, id)
        return slice(start, start + (self.ids[start : start + 1] == (id,)))


def pack_statuses(statuses: Iterable[Status]) -> str:
    return "".join(LETTERS[status] for status in statuses)


def places_of(letters: str, wanted: str) -> list[int]:
    """Where any of the `wanted` letters stand. Quick where they are few."""
    places = []
    for letter in wanted:
        place = -1
        while (place := letters.find(letter, place + 1)) >= 0:
            places.append(place)
    return sorted(places)


def count_failing(letters: str) -> int:
    return sum(letters.count(each) for each in FAILING if each in letters)


def worst_status(letters: str) -> Status:
    """Cases that ran say more than those that did not."""
    for letter in "CETWipu":
        if letter in letters:
            return STATUSES[letter]
    return Status.SKIPPED
