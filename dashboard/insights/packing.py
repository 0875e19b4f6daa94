"""A report as two strings that SQL can slice: a letter for each status, and two bytes for each number."""

import hashlib
import math
import struct
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from dashboard.models import packed_reports
from opcheck.core.report import CaseResult, Status

LETTERS = packed_reports.LETTERS
STATUSES = {letter: status for status, letter in LETTERS.items()}
FAILING = "".join(letter for status, letter in LETTERS.items() if status.fails)
WORKING = "".join(letter for status, letter in LETTERS.items() if status.works)

NUMBER_BYTES = 2
_STEPS = 256  # to a doubling, so that a number comes back within 0.14%
_UNKNOWN, _ZERO, _ONE, _INFINITE = 0, 1, 0x8000, 0xFFFF


@dataclass(frozen=True)
class Layout:
    """Sorted ids, so that an op's cases lie side by side, and so do those of each direction and dtype."""

    ids: tuple[str, ...]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256("\n".join(self.ids).encode()).hexdigest()[:32]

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


def error_ratio(case: CaseResult) -> float | None:
    """The error over its bound. Infinite for a failure that has no measure, and None where none was taken."""
    if off := case.mismatch:
        ratio = off.error / off.bound if off.bound > 0 else math.inf
        return ratio if ratio >= 0 else math.inf
    return math.inf if case.status.fails else case.error_ratio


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


def pack_numbers(numbers: Sequence[float | None]) -> bytes:
    return struct.pack(f">{len(numbers)}H", *map(_code, numbers))


def unpack_codes(packed: bytes | memoryview) -> tuple[int, ...]:
    """Codes sort as their numbers do, so only the largest need be turned back."""
    return struct.unpack(f">{len(packed) // NUMBER_BYTES}H", packed)


def number_of(code: int) -> float | None:
    if code == _UNKNOWN:
        return None
    return 0.0 if code == _ZERO else math.inf if code == _INFINITE else 2 ** ((code - _ONE) / _STEPS)


def _code(number: float | None) -> int:
    if number is None or not number >= 0:
        return _UNKNOWN
    if number in (0, math.inf):
        return _INFINITE if number else _ZERO
    return min(max(_ONE + round(_STEPS * math.log2(number)), _ZERO), _INFINITE)
