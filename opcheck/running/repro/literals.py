"""Values as Python source that gives back the same bits."""

import base64
import math
import zlib
from typing import Any

import numpy as np

from opcheck.core.dtypes import BF16, Array, to_wire, widen

MAX_LISTED = 256


def array_source(array: Array) -> str:
    """An expression for the array that an adapter receives, with bfloat16 and float8 as their bits."""
    if np.iscomplexobj(array):
        parts = array_source(np.ascontiguousarray(array).reshape(-1).view(array.real.dtype))
        return f"{parts}.view(np.{array.dtype}).reshape({array.shape})"
    if array.dtype == np.bool_:
        return f"{array_source(array.view(np.uint8))}.astype(bool)"
    wire = to_wire(array)
    bits = wire.ravel().view(f"u{wire.itemsize}")
    if not array.size:
        return f"np.zeros({array.shape}, np.{wire.dtype})"
    is_constant = bool((bits == bits[0]).all()) and array.size > 1
    if array.size > MAX_LISTED and not is_constant:
        packed = base64.b64encode(zlib.compress(wire.tobytes())).decode()
        buffer = f"bytearray(zlib.decompress(base64.b64decode({packed!r})))"
        return f"np.frombuffer({buffer}, np.{wire.dtype}).reshape({array.shape})"

    count = 1 if is_constant else array.size
    with np.errstate(invalid="ignore"):
        values = widen(array.ravel()[:count])
    if np.isnan(values).any():
        # The payload may be the point.
        items = [hex(each) for each in bits[:count].tolist()]
        dtype = bits.dtype
        finish = f".view(np.{wire.dtype})"
    elif array.dtype == BF16.numpy:
        items = list(map(value_source, values.tolist()))
        dtype = np.dtype(np.float32)
        finish = ""
    else:
        items = [_shortest(each) for each in wire.ravel()[:count]]
        dtype = wire.dtype
        finish = ""
    if is_constant:
        source = f"np.full({array.shape}, {items[0]}, np.{dtype})"
    else:
        source = f"np.array([{', '.join(items)}], np.{dtype}).reshape({array.shape})"
    return f"bfloat16_bits({source})" if array.dtype == BF16.numpy and not finish else source + finish


def value_source(value: Any) -> str:
    """An attribute as the adapter receives it, after its trip through JSON."""
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, tuple):
        return repr(list(value))
    return repr(str(value) if isinstance(value, str) else value)


def _shortest(value: Any) -> str:
    return str(value) if np.isfinite(value) else value_source(float(value))
