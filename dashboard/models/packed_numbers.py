"""Errors and times at two bytes each, which SQL can slice."""

import math
import struct
from collections.abc import Sequence

from opcheck.core.report import CaseResult

NUMBER_BYTES = 2
_STEPS = 256  # to a doubling, so that a number comes back within 0.14%
_UNKNOWN, _ZERO, _ONE, _INFINITE = 0, 1, 0x8000, 0xFFFF


def error_ratio(case: CaseResult) -> float | None:
    """The error over its bound. Infinite for a failure that has no measure, and None where none was taken."""
    if off := case.mismatch:
        ratio = off.error / off.bound if off.bound > 0 else math.inf
        return ratio if ratio >= 0 else math.inf
    return math.inf if case.status.fails else case.error_ratio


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
