"""The types of a tensor's elements."""

from collections.abc import Callable
from enum import StrEnum
from functools import cached_property
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from opcheck.running.harness.wire import CARRIERS, carrying, type_name

Array = NDArray[Any]
Shape = tuple[int, ...]


class ElementType(StrEnum):
    """A complex type has the range and the precision of its parts."""

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        return np.dtype(getattr(ml_dtypes, self.value, self.value))

    @property
    def is_16_bit(self) -> bool:
        return self in (F16, BF16)

    @property
    def is_integer(self) -> bool:
        """Booleans too."""
        return self is BOOL or self in INTEGERS

    @property
    def is_differentiable(self) -> bool:
        return self in (*FLOATS, *COMPLEXES)

    @property
    def part(self) -> "ElementType":
        return {COMPLEX64: F32, COMPLEX128: F64}.get(self, self)

    @property
    def arithmetic(self) -> "DType":
        """The type in which a kernel is expected to compute."""
        return F64 if self.part is F64 else F32

    @cached_property
    def eps(self) -> float:
        return 1.0 if self.is_integer else float(_finfo(self.numpy).eps)

    @cached_property
    def largest(self) -> float:
        if self.is_integer:
            return 1 if self is BOOL else int(np.iinfo(self.numpy).max)
        return float(_finfo(self.numpy).max)

    @cached_property
    def smallest_normal(self) -> float:
        return 1.0 if self.is_integer else float(_finfo(self.numpy).smallest_normal)

    def ulp(self, values: Array) -> Array:
        """The spacing of this floating-point type at each of the float64 `values`."""
        _, exponent = np.frexp(np.clip(np.abs(values), self.smallest_normal, self.largest))
        return np.asarray(np.ldexp(self.eps / 2, exponent))

    def round(self, values: Array) -> Array:
        """Round to nearest even in one step, and widen again. ml_dtypes would round to float32 first."""
        if self not in CARRIERS:
            return widen_exactly(np.asarray(values).astype(self.numpy))
        ulp = self.ulp(values)
        rounded = np.rint(values / ulp) * ulp
        beyond = np.nan if self is FLOAT8_E4M3 else np.copysign(np.inf, values)  # it has no infinity
        return np.where(np.abs(rounded) > self.largest, beyond, rounded)


class DType(ElementType):
    """The floats, in which an op is tested unless it names its types."""

    FLOAT64 = "float64"
    FLOAT32 = "float32"
    FLOAT16 = "float16"
    BFLOAT16 = "bfloat16"


class OtherType(ElementType):
    BOOL = "bool"
    INT8 = "int8"
    UINT8 = "uint8"
    INT32 = "int32"
    INT64 = "int64"
    COMPLEX64 = "complex64"
    COMPLEX128 = "complex128"
    FLOAT8_E4M3 = "float8_e4m3fn"
    FLOAT8_E5M2 = "float8_e5m2"


F64, F32, F16, BF16 = DType
BOOL: ElementType
COMPLEX64: ElementType
COMPLEX128: ElementType
BOOL, INT8, UINT8, INT32, INT64, COMPLEX64, COMPLEX128, FLOAT8_E4M3, FLOAT8_E5M2 = OtherType

FLOATS: tuple[ElementType, ...] = tuple(DType)
INTEGERS: tuple[ElementType, ...] = (INT8, UINT8, INT32, INT64)
NUMBERS = (*FLOATS, *INTEGERS)
COMPLEXES: tuple[ElementType, ...] = (COMPLEX64, COMPLEX128)
FLOAT8S: tuple[ElementType, ...] = (FLOAT8_E4M3, FLOAT8_E5M2)
ALL_TYPES = (*FLOATS, *OtherType)
BY_NAME = {each.value: each for each in ALL_TYPES}

_finfo: Callable[[np.dtype[Any]], Any] = ml_dtypes.finfo


def type_of(array: Array) -> ElementType:
    return BY_NAME[array.dtype.name]


def widen(array: Array) -> Array:
    """To float64, or to complex128."""
    return np.asarray(array, dtype=np.complex128 if np.iscomplexobj(array) else np.float64)


def widen_exactly(array: Array) -> Array:
    """As `widen`, but integers become int64, which keeps their every bit, and booleans stay."""
    if array.dtype.kind in "iu":
        return np.asarray(array, np.int64)
    return array if array.dtype.kind == "b" else widen(array)


def to_wire(array: Array) -> Array:
    name = array.dtype.name
    return np.asarray(carrying(array.view(CARRIERS[name]), name)) if name in CARRIERS else array


def from_wire(array: Array) -> Array:
    name = type_name(array)
    return array.view(BY_NAME[name].numpy) if name in CARRIERS else array
