"""How far an output may be from the oracle's value. docs/numerics.md derives the constants."""

import math
from dataclasses import dataclass, replace

import numpy as np

from opcheck.core.dtypes import Array, ElementType, type_of, widen, widen_exactly
from opcheck.core.expectation import PASSED, Finding, Precision, check_form
from opcheck.core.report import Mismatch, Status

BASE_FACTOR = 32
EXTRA_ROUNDINGS = 4


def factor(terms: int) -> float:
    """K. The error of a sequential sum has a deviation of at most √n / 6 in these units."""
    return max(BASE_FACTOR, math.sqrt(terms))


@dataclass(frozen=True)
class Close:
    """Within half an ULP plus K · eps · `scale`, the size of the terms in sums of up to `terms` of them.

    Where frameworks rightly differ, `also` is a second right value, and `leeway` widens the bound. An element
    with infinite leeway may be anything.
    """

    value: Array
    scale: Array
    terms: int = 1
    optional: bool = False
    dtypes: tuple[ElementType, ...] = ()
    also: Array | None = None
    leeway: Array | float = 0.0

    def slack(self, precision: Precision) -> Array:
        """The error of the arithmetic, which may also flush its own subnormals, as most GPU code does."""
        arithmetic = precision.arithmetic
        return factor(self.terms) * arithmetic.eps * finite(self.scale) + arithmetic.smallest_normal

    def allowance(self, precision: Precision) -> Array:
        """The error of a few extra roundings to a 16-bit type."""
        narrow = precision.narrowest
        roundings = EXTRA_ROUNDINGS if narrow.is_16_bit else 0
        return roundings * narrow.eps / 2 * (finite(self.scale) + narrow.smallest_normal)

    def check(self, name: str, got: Array, precision: Precision) -> Finding:
        if misfit := check_form(name, got, self.value.shape, self.dtypes or precision.floats):
            return misfit
        if np.iscomplexobj(got):
            return _check_parts(self, name, got, precision)
        dtype, got = type_of(got), widen(got)
        slack = self.slack(precision)
        ulp = dtype.ulp(np.abs(self.value) + slack)
        bound = ulp / 2 + slack + finite(np.asarray(self.leeway))
        error = np.where(np.isinf(self.leeway), 0, _distance(self.value, got, dtype))
        if self.also is not None:
            error = np.minimum(error, _distance(self.also, got, dtype))
        if (error <= bound).all():
            return Finding(Status.PASS, error_ratio=_largest_ratio(error, bound))

        if precision.narrowest.is_16_bit:
            loose = bound + self.allowance(precision)
            if not (error <= loose).all():
                return _worst(Status.WRONG, name, self.value, got, error, bound, among=error > loose)
            if precision.autocast:
                return PASSED
            if not _is_truncated(self.value, got, ulp, slack):
                return _worst(Status.IMPRECISE, name, self.value, got, error, bound)
        return _worst(Status.WRONG, name, self.value, got, error, bound)


@dataclass(frozen=True)
class Exact:
    """The correctly rounded value, with ties to even and the sign of zero. An integer wraps around."""

    value: Array
    optional: bool = False
    dtypes: tuple[ElementType, ...] = ()
    also: Array | None = None

    def check(self, name: str, got: Array, precision: Precision) -> Finding:
        if misfit := check_form(name, got, self.value.shape, self.dtypes or precision.allowed):
            return misfit
        if type_of(got).is_integer:
            return Integers(type_of(got).round(self.value), (got.dtype.name,)).check(name, got, precision)
        if np.iscomplexobj(got):
            return _check_parts(self, name, got, precision)
        dtype, got = type_of(got), widen(got)
        value = dtype.round(self.value)
        right = _identical(value, got)
        if self.also is not None:
            right |= _identical(dtype.round(self.also), got)
        if right.all():
            return PASSED
        error = np.where(right, 0, np.nan_to_num(np.abs(got - value), nan=np.inf, posinf=np.inf))
        return _worst(Status.WRONG, name, value, got, error, np.zeros(value.shape), among=~right)


@dataclass(frozen=True)
class Integers:
    """Integers or booleans of one of `dtypes`, at most `bound` from `value`."""

    value: Array
    dtypes: tuple[str, ...]
    bound: Array | float = 0
    optional: bool = False

    def check(self, name: str, got: Array, precision: Precision) -> Finding:
        if misfit := check_form(name, got, self.value.shape, self.dtypes):
            return misfit
        value, got = widen_exactly(np.asarray(self.value)), widen_exactly(got)
        # Past 2⁵³, float64 would hide a difference.
        error = np.maximum(np.abs(widen(got) - widen(value)), (got != value) & (value.dtype.kind != "f"))
        bound = np.broadcast_to(self.bound, value.shape)
        return _worst(Status.WRONG, name, value, got, error, bound) if (error > bound).any() else PASSED


def _check_parts(whole: Close | Exact, name: str, got: Array, precision: Precision) -> Finding:
    findings = []
    for part in ("real", "imag"):
        value, also = getattr(np.asarray(whole.value), part), getattr(whole.also, part, None)
        own = replace(whole, value=value, also=also, dtypes=(type_of(got).part,))
        found = own.check(f"{name}.{part}", getattr(got, part), precision)
        test = found.test.replace("got[", f"got.{part}[")
        findings.append(found if found.status is Status.PASS else replace(found, output=name, test=test))
    return max(findings, key=lambda each: (each.status.severity, each.error_ratio or 0))


def _largest_ratio(error: Array, bound: Array) -> float:
    """To three digits, which keeps a report small."""
    ratios = np.divide(error, bound, out=np.zeros(np.shape(error)), where=np.isfinite(bound))
    return float(f"{ratios.max(initial=0):.3g}")


def finite(scale: Array) -> Array:
    return np.where(np.isfinite(scale), scale, 0)


def _identical(value: Array, got: Array) -> Array:
    same = (value == got) & (np.signbit(value) == np.signbit(got))
    return np.asarray(same | (np.isnan(value) & np.isnan(got)))


def _distance(value: Array, got: Array, dtype: ElementType) -> Array:
    error = np.abs(got - value)
    if np.isfinite(error).all():
        return np.asarray(error)
    # An overflow stands for whichever number past the type's range is nearest to the right one.
    overflowed = np.isinf(got) & np.isfinite(value)
    error = np.where(overflowed, np.maximum(dtype.largest - value * np.sign(got), 0), error)
    return np.where(_identical(value, got), 0, np.where(np.isnan(error), np.inf, error))


def _is_truncated(value: Array, got: Array, ulp: Array, slack: Array) -> bool:
    """Extra roundings err both ways. Many errors, all toward zero and under an ULP, are a wrong last one."""
    shortfall = (value - got) * np.sign(value)
    lost = int(np.count_nonzero(shortfall > ulp / 2 + slack))
    distinct = np.unique(value).size
    return bool(min(lost, distinct) >= 32 and not ((shortfall < -slack) | (shortfall > ulp + slack)).any())


def _worst(
    status: Status,
    name: str,
    value: Array,
    got: Array,
    error: Array,
    bound: Array,
    among: Array | None = None,
) -> Finding:
    off = error > bound if among is None else among | (error > bound)
    excess = np.where(bound > 0, error / bound, error)
    at = np.unravel_index(np.argmax(np.where(off if among is None else among, excess, -1)), value.shape)
    mismatch = Mismatch(
        output=name,
        shape=value.shape,
        index=tuple(map(int, at)),
        expected=_number(value[at]),
        got=_number(got[at]),
        error=float(error[at]),
        bound=float(bound[at]) if np.isfinite(value[at]) else 0.0,
        count=int(np.count_nonzero(off)),
    )
    return finding_of(status, mismatch, f"{value.size} elements")


def finding_of(status: Status, mismatch: Mismatch, among: str) -> Finding:
    name = mismatch.output
    got = _shown(mismatch.got)
    expected = _shown(mismatch.expected)
    message = (
        f"{name}{list(mismatch.index) or ''} is {got}, expected {expected}: off by {mismatch.error:.3g} "
        f"with a bound of {mismatch.bound:.3g} ({mismatch.count} of {among})"
    )
    return Finding(status, message, mismatch, name, _test(mismatch))


def _number(element: Array) -> float:
    """An int only where a float would be another number."""
    return int(element) if element.dtype.kind == "i" and abs(int(element)) > 2**53 else float(element)


def _shown(value: float) -> str:
    """Nine digits tell any two float32 apart, but not two sizes past 2³¹."""
    if isinstance(value, int):
        return str(value)
    return f"{value:.0f}" if 1e9 <= abs(value) < 1e12 else f"{value:.9g}"


def _test(mismatch: Mismatch) -> str:
    element = f"got[{', '.join(map(str, mismatch.index)) or '()'}]"
    expected = mismatch.expected
    if math.isnan(expected):
        return f"np.isnan({element})"
    if math.isinf(expected):
        return f"{element} == {'-' * (expected < 0)}np.inf"
    if mismatch.bound:
        return f"abs({element} - {expected!r}) <= {mismatch.bound!r}"
    sign = "" if expected else f" and np.signbit({element}) == {math.copysign(1, expected) < 0}"
    return f"{element} == {expected!r}{sign}"
