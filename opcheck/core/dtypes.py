"""The floating-point types under test."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]


class DType(StrEnum):
    FLOAT64 = "float64"
    FLOAT32 = "float32"
    FLOAT16 = "float16"
    BFLOAT16 = "bfloat16"

    @property
    def numpy(self) -> np.dtype[Any]:
        return np.dtype(ml_dtypes.bfloat16 if self is DType.BFLOAT16 else self.value)

    @property
    def is_16_bit(self) -> bool:
        return self in (DType.FLOAT16, DType.BFLOAT16)

    @property
    def arithmetic(self) -> "DType":
        """The type in which a kernel is expected to compute."""
        return DType.FLOAT32 if self.is_16_bit else self

    @property
    def eps(self) -> float:
        return float(_finfo(self.numpy).eps)

    @property
    def largest(self) -> float:
        return float(_finfo(self.numpy).max)

    @property
    def smallest_normal(self) -> float:
        return float(_finfo(self.numpy).smallest_normal)

    def ulp(self, values: Array) -> Array:
        """The spacing of this type at each of the float64 `values`."""
        _, exponent = np.frexp(np.clip(np.abs(values), self.smallest_normal, self.largest))
        return np.asarray(np.ldexp(self.eps / 2, exponent))

    def round(self, values: Array) -> Array:
        """Round to nearest even in one step, staying in float64. ml_dtypes would round to float32 first."""
        if self is not DType.BFLOAT16:
            return widen(np.asarray(values).astype(self.numpy))
        ulp = self.ulp(values)
        rounded = np.rint(values / ulp) * ulp
        return np.where(np.abs(rounded) > self.largest, np.copysign(np.inf, values), rounded)


F64, F32, F16, BF16 = DType
_finfo: Callable[[np.dtype[Any]], Any] = ml_dtypes.finfo


def widen(array: Array) -> Array:
    return np.asarray(array, dtype=np.float64)


def to_wire(array: Array) -> Array:
    return array.view(np.uint16) if array.dtype == BF16.numpy else array


def from_wire(array: Array) -> Array:
    return array.view(BF16.numpy) if array.dtype == np.uint16 else array
