"""What a sum or a product must be, in floats and in integers."""

from dataclasses import dataclass

from opcheck.core.expectation import Finding, Precision
from opcheck.ops.declare import (
    BOOL,
    COMPLEX64,
    FLOATS,
    INT32,
    INT64,
    INTEGERS,
    Array,
    Close,
    ElementType,
    Exact,
)

NUMBERS = (*FLOATS, *INTEGERS, BOOL, COMPLEX64)


@dataclass(frozen=True)
class Widened(Exact):
    """Integers in the input's type or a wider one, as frameworks differ, and wrapped around in that type."""

    def check(self, name: str, got: Array, precision: Precision) -> Finding:
        own = precision.allowed[0]
        dtypes: list[ElementType] = [INT64] if own is INT64 else [INT64, INT32, own]
        if own is BOOL and (self.value > 1).any():
            dtypes.remove(BOOL)
        return Exact(self.value, dtypes=tuple(dict.fromkeys(dtypes))).check(name, got, precision)


def accumulated(value: Array, scale: Array, terms: int) -> Close | Exact:
    return Widened(value, dtypes=(INT64,)) if value.dtype.kind == "i" else Close(value, scale, terms)
