"""Messages between parent and child: a length, a JSON header, then each array's raw bytes."""

import json
import math
import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Any

# Sent once, so that whatever a wrapper or a sitecustomize printed before it can be told from a message.
GREETING = b"\0opcheck\0"
AGAIN = " (second call)"
AFTER = " (after the call)"

LENGTH = struct.Struct("<I")
MAX_HEADER = 2**20
DTYPES = (
    "float64", "float32", "float16", "complex128", "complex64",
    "uint16", "bool", "int8", "uint8", "int16", "int32", "int64",
)  # fmt: skip
CARRIERS = {"bfloat16": "uint16", "float8_e4m3fn": "uint8", "float8_e5m2": "uint8"}
"""NumPy alone lacks these types, so a framework's process holds their bits."""


def carrying(array: Any, dtype: str) -> Any:
    """`array`, marked as holding the bits of `dtype`. Its views and copies keep the mark."""
    if CARRIERS.get(dtype) != array.dtype.name or type_name(array) == dtype:
        return array
    import numpy as np

    return array.view(np.dtype(array.dtype.name, metadata={"carries": dtype}))


def type_name(array: Any) -> str:
    """Between an adapter and the harness, uint16 with no mark carries bfloat16."""
    unmarked = "bfloat16" if array.dtype.name == "uint16" else array.dtype.name
    return str((array.dtype.metadata or {}).get("carries", unmarked))


def pack(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Iterator[bytes]:
    listed = [[name, type_name(array), array.shape] for name, array in arrays.items()]
    text = json.dumps({**header, "arrays": listed}).encode()
    yield LENGTH.pack(len(text)) + text
    for array in arrays.values():
        yield array.tobytes()


def unpack(read: Callable[[int], bytearray], limit: float) -> tuple[dict[str, Any], dict[str, Any]]:
    """Raises ValueError for anything but a message with at most `limit` bytes of arrays."""
    # Late, so that a child without NumPy can still say so.
    import numpy as np

    (length,) = LENGTH.unpack(read(LENGTH.size))
    if length > MAX_HEADER:
        raise ValueError(f"a header of {length} bytes")
    arrays = {}
    try:
        header = json.loads(read(length))
        for name, own_type, shape in header.pop("arrays"):
            dtype = CARRIERS.get(own_type, own_type)
            if dtype not in DTYPES or not all(isinstance(size, int) and size >= 0 for size in shape):
                raise ValueError(f"an array of type {dtype} and shape {shape}")
            size = math.prod(shape) * np.dtype(dtype).itemsize
            limit -= size
            if limit < 0:
                raise ValueError(f"an array of shape {shape}, far more than the case can give")
            arrays[str(name)] = carrying(np.frombuffer(read(size), dtype).reshape(shape), own_type)
    except (AttributeError, KeyError, RecursionError, TypeError) as error:
        raise ValueError("a malformed header") from error
    return header, arrays
