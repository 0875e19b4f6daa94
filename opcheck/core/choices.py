"""Outputs that have more than one right answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from opcheck.core.bound import Close, Exact, Integers
from opcheck.core.dtypes import Array, type_of, widen_exactly
from opcheck.core.expectation import Finding, Precision
from opcheck.core.report import Status

Plain = Close | Exact | Integers


@dataclass(frozen=True)
class OneOf:
    """`example` is one right answer. Given the framework's, widened, `nearest` returns the right one that is
    most like it. A failure's message starts with `rule`.
    """

    example: Plain
    nearest: Callable[[Array], Plain]
    rule: str = ""
    optional: bool = False

    @property
    def value(self) -> Array:
        return self.example.value

    def check(self, name: str, got: Array, precision: Precision) -> Finding:
        finding = self.example.check(name, got, precision)
        # With no mismatch it is the example, or has the wrong shape or type.
        if finding.mismatch:
            finding = self.nearest(widen_exactly(got)).check(name, got, precision)
        if self.rule and finding.mismatch and finding.status is not Status.PASS:
            return replace(finding, message=f"{self.rule}: {finding.message}")
        return finding


@dataclass(frozen=True)
class Periodic:
    """Whatever the first `period` elements are, the rest repeat them. So a vector loop's body must agree with
    its tail even where the right value is a matter of convention.
    """

    example: Plain | OneOf
    period: int
    optional: bool = False

    @property
    def value(self) -> Array:
        return self.example.value

    def check(self, name: str, got: Array, precision: Precision) -> Finding:
        finding = self.example.check(name, got, precision)
        if finding.status is Status.WRONG and not finding.mismatch:
            return finding
        finding = self._repeated(got).check(name, got, precision)
        if finding.mismatch:
            return replace(finding, message=f"Equal inputs gave unequal outputs: {finding.message}")
        return finding

    def _repeated(self, got: Array) -> Plain:
        dtype, value = type_of(got), np.resize(widen_exactly(got).ravel()[: self.period], got.shape)
        if dtype.is_integer:
            return Integers(value, (dtype,))
        # Each of the two may be off by the whole bound.
        scale = 2 * np.nan_to_num(getattr(self.example, "scale", 0.0), posinf=0) + np.abs(value)
        return Close(value, scale, dtypes=(dtype,), leeway=dtype.part.ulp(np.abs(value)))
