"""16-bit values are held in float32, in which all their arithmetic is done."""

from typing import Any

import numpy as np

Array = Any
IEEE = ("float64", "float32", "float16")


def round_to(values: Array, dtype: str) -> Array:
    values = np.asarray(values)
    if dtype == "bfloat16":
        return to_bfloat16(values.astype(np.float32))
    if dtype == "float16":
        return values.astype(np.float16).astype(np.float32)
    return values.astype(dtype)


def to_bfloat16(values: Array) -> Array:
    bits = values.view(np.uint32)
    half = np.uint32(0x7FFF) + ((bits >> np.uint32(16)) & np.uint32(1))
    rounded = np.asarray((bits + half) & np.uint32(0xFFFF0000)).view(np.float32)
    return np.where(np.isnan(values), np.float32("nan"), rounded)
