"""What an oracle says about one output, and what is found when the output is held against it."""

from dataclasses import dataclass
from typing import Protocol

from opcheck.core.dtypes import F32, F64, Array, ElementType
from opcheck.core.report import Mismatch, Status
from opcheck.core.sketch import Sketch


@dataclass(frozen=True)
class Finding:
    """`test` is Python that is false of this `output`, given its values as `got` and its type as `dtype`."""

    status: Status
    message: str = ""
    mismatch: Mismatch | None = None
    output: str = ""
    test: str = ""
    error_ratio: float | None = None
    judged_on: str = ""
    sketch: Sketch | None = None


PASSED = Finding(Status.PASS)


@dataclass(frozen=True)
class Precision:
    """The types that an output may have, the type of the arithmetic, and the narrowest type in the call.

    Under `autocast` the framework is asked to round its inputs to that narrowest type.
    """

    allowed: tuple[ElementType, ...]
    arithmetic: ElementType
    narrowest: ElementType
    autocast: bool = False

    @property
    def floats(self) -> tuple[ElementType, ...]:
        """The types of an output that is not exact, as the sine of an integer is not."""
        return tuple(each for each in self.allowed if not each.is_integer) or (F32, F64)


class Expectation(Protocol):
    @property
    def optional(self) -> bool:
        """Whether an adapter may leave the output out, as not every framework returns it."""

    def check(self, name: str, got: Array, precision: Precision) -> Finding: ...


def check_form(name: str, got: Array, shape: tuple[int, ...], dtypes: tuple[str, ...]) -> Finding | None:
    if got.dtype.name not in dtypes:
        message = f"{name} is {got.dtype.name}, expected {' or '.join(dtypes)}"
        return Finding(Status.WRONG, message, output=name, test=f"dtype in {list(map(str, dtypes))}")
    if got.shape != shape:
        message = f"{name} has shape {got.shape}, expected {shape}"
        return Finding(Status.WRONG, message, output=name, test=f"got.shape == {shape}")
    return None
