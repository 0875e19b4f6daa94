"""Holds one result of an op against another: of a wider type, of dense inputs, or on the CPU."""

from dataclasses import dataclass, replace

import numpy as np

from opcheck.core.bound import BASE_FACTOR, Close, Integers, finite
from opcheck.core.dtypes import BF16, F32, F64, Array, ElementType, type_of, widen, widen_exactly
from opcheck.core.expectation import PASSED, Finding, Precision
from opcheck.core.report import Status
from opcheck.recorded.replayer import Arrays

# Among fewer elements, an op with an extra rounding is often right by luck, and a reordering gets blamed.
ENOUGH_TO_TELL = 64


@dataclass(frozen=True)
class Rounding:
    """The narrowest type in a call, how many terms a sum may have, and how large those that cancel may be."""

    narrowest: ElementType
    terms: int
    cancelled: float = 0.0
    autocast: bool = False


def agreement(got: Arrays, reference: Arrays, rounding: Rounding, scales: Arrays | None = None) -> Finding:
    """The worst finding among the outputs of `reference`. Without `scales`, S is |y| alone."""
    findings = [
        _one(name, got[name], each, rounding, scales[name] if scales else None)
        if name in got
        else Finding(Status.WRONG, f"{name} is missing", output=name)
        for name, each in reference.items()
    ]
    return max(findings, key=lambda each: (each.status.severity, each.error_ratio or 0), default=PASSED)


def _one(name: str, got: Array, wide: Array, rounding: Rounding, scale: Array | None) -> Finding:
    narrowest, autocast = rounding.narrowest, rounding.autocast
    if got.shape != wide.shape:
        message = f"{name} has shape {got.shape}, expected {wide.shape}"
        return Finding(Status.WRONG, message, output=name, test=f"got.shape == {wide.shape}")
    value = widen(wide)
    if type_of(got).is_integer and type_of(wide).is_integer:
        bound = 0 if scale is None else np.where(scale > 0, np.inf, 0)
        exact = Integers(widen_exactly(wide), (got.dtype.name,), bound)
        return exact.check(name, got, Precision((), F64, F64))
    if type_of(got).is_integer or np.iscomplexobj(got) != np.iscomplexobj(wide):
        got, value = got.astype(np.complex128), value.astype(np.complex128)

    types = [narrowest, *(type_of(each).part for each in (got, wide) if not type_of(each).is_integer)]
    narrow = max([*types, *([BF16] if autocast and narrowest is F32 else [])], key=lambda each: each.eps)
    precision = Precision((type_of(got),), narrow.arithmetic, narrow, autocast)
    size = np.abs(value)
    # The type's own limit stands in for an infinity, and that limit differs by type.
    is_free = (size == type_of(wide).largest) | (~(size <= narrow.largest) & ~np.isfinite(widen(got)))
    if scale is not None:
        is_free |= np.isinf(scale)
        size = size + finite(scale)
    close = Close(value, size, rounding.terms, leeway=np.where(is_free, np.inf, 0))
    finding = close.check(name, got, precision)
    if scale is None or finding.status is Status.PASS:
        return finding

    # An op of unknown make may be accurate only beside its largest terms, as a factorization or an FFT is.
    typical = np.sqrt(np.mean(np.square(np.where(is_free, 0, finite(size))))) if size.size else 0
    leeway = close.leeway + BASE_FACTOR * narrow.arithmetic.eps * rounding.cancelled
    loose = replace(close, scale=size + typical, leeway=leeway).check(name, got, precision)
    if loose.status is Status.WRONG:
        return loose
    is_telling = narrow.is_16_bit and np.unique(value).size >= ENOUGH_TO_TELL
    return replace(finding, status=Status.IMPRECISE) if is_telling else PASSED
