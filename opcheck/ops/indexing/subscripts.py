"""`x[key]` and `x[key] = value`.

The attribute `key` is a list. An integer, None and a list of integers stand for themselves, "..." for the
ellipsis, "1:7:2" for that slice, and "@0" for the first tensor in `indices`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opcheck.core.fills import Fill
from opcheck.core.op import Change
from opcheck.ops.declare import BOOL, INT64, Array, Input, Setup, Shape, change, fills
from opcheck.ops.indexing.indices import (
    NEGATIVE,
    NO_INDICES,
    WRITTEN_TWICE,
    Repeats,
    index_count,
    index_fill,
)
from opcheck.ops.indexing.moving import X, mover
from opcheck.ops.indexing.writing import writer

# What `subscript` does, in the framework's process.
KEY = (
    "tuple(each if not isinstance(each, str) else ... if each == '...'"
    " else indices[int(each[1:])] if each[0] == '@'"
    " else slice(*(int(part) if part else None for part in each.split(':'))) for each in key)"
)
ASSIGNED = f"(out := x.clone(), out.__setitem__({KEY}, value))[0]"
TORCH_LIMIT = (
    "supported_if(not any(str(each).count(':') == 2 and '-' in each.split(':')[2] for each in key),"
    " 'a step must be positive')"
)
JAX_LIMIT = (
    "supported_if(settings['mode'] == 'eager' or not any(each.dtype == bool for each in indices),"
    " 'a compiled shape cannot follow the data')"
)
TINYGRAD_LIMIT = (
    "supported_if(not any(each.dtype == tinygrad.dtypes.bool for each in indices), 'an index is an integer')"
)


def subscript(key: Sequence[Any], indices: Sequence[Array]) -> tuple[Any, ...]:
    def decoded(item: Any) -> Any:
        if not isinstance(item, str):
            return item
        if item.startswith("@"):
            return indices[int(item[1:])]
        return ... if item == "..." else slice(*(int(part) if part else None for part in item.split(":")))

    return tuple(map(decoded, key))


def items_by_axis(setup: Setup) -> list[Any]:
    items = [item for item in setup.attributes["key"] if item is not None]
    at = items.index("...") if "..." in items else len(items)
    before, after = items[:at], items[at + 1 :]
    return [*before, *[":"] * (len(setup.shape) - len(before) - len(after)), *after]


def is_in_range(setup: Setup) -> bool:
    items = items_by_axis(setup)
    return len(items) == len(setup.shape) and all(
        -size <= place < size
        for item, size in zip(items, setup.shape, strict=True)
        for place in ([] if isinstance(item, str) else np.ravel(item))
    )


def indexed_lengths(setup: Setup) -> list[int]:
    return [size for item, size in zip(items_by_axis(setup), setup.shape, strict=True) if str(item)[0] == "@"]


def indices_input(repeats: Repeats) -> Input:
    """Vectors of one length; with the hint `outer`, each on an axis of its own; with `mask`, of booleans."""

    def shapes(setup: Setup) -> list[Shape]:
        lengths = indexed_lengths(setup)
        if "mask" in setup.hints:
            return [(each,) for each in lengths]
        count = index_count(setup, min(lengths, default=0), repeats)
        return [(count, *(1,) * at) if "outer" in setup.hints else (count,) for at in range(len(lengths))]

    def draw(setup: Setup) -> Fill:
        limit = min(indexed_lengths(setup))
        return fills.ordinary if "mask" in setup.hints else index_fill(setup, limit, repeats)

    return Input(
        "indices",
        shapes=shapes,
        dtype=lambda setup: BOOL if "mask" in setup.hints else INT64,
        differentiable=False,
        draw=draw,
    )


def value_shape(setup: Setup) -> Shape:
    if "mask" in setup.hints:
        return ()  # how many elements it selects depends on its values
    indices = [np.zeros(shape, np.int64) for shape in DISTINCT_INDICES.tensors(setup).values()]
    shape: Shape = np.broadcast_to(False, setup.shape)[subscript(setup.attributes["key"], indices)].shape
    return shape[-1:] if "broadcast" in setup.hints else shape


def at(*key: Any, shape: Shape | None = None, **hints: bool) -> Change:
    return change(attributes={"key": key}, hints=hints, **({"shape": shape} if shape else {}))


DISTINCT_INDICES = indices_input(Repeats.NEVER)
BOX = (5, 4, 6)
# No integer stands apart from a tensor: PyTorch and NumPy then order the axes differently.
KEYS = {
    "steps": at("1::2", "2:-1:3"),
    "negative-steps": at("::-1", "-2:1:-3"),
    "bounds-out-of-range": at("-99:3", "2:99"),
    "integers": at(-1, "...", 2, shape=BOX),
    "none-and-ellipsis": at(None, "1:", "...", None),
    "two-tensors": at("@0", "@1"),
    "tensors-apart": at("@0", "1:3", "@1", shape=BOX),
    "outer-tensors-apart": at(":", "@0", ":", "@1", shape=(2, 4, 3, 5, 2), outer=True),
    "slice-and-tensor": at("1::2", "@0"),
    "mask": at("@0", mask=True),
    "negative-indices": NEGATIVE,
}
RARE_KEYS = {
    "one-element": at(2, -3),
    "backward-bounds": at("3:1"),
    "negative-step-out-of-range": at("99:-99:-2"),
    "step-past-the-end": at("...", "1::99"),
    "ellipsis": at("..."),
    "integer-and-tensor": at(1, "@0"),
    "outer-tensors": at(":", "@0", "@1", shape=BOX, outer=True),
    "none-and-tensor": at(None, "@0", None),
    "no-indices": NO_INDICES,
}

GETITEM = mover(
    "getitem",
    lambda x, indices, key: x[subscript(key, indices)],
    (X, indices_input(Repeats.ANY)),
    is_in_range,
    shape=(5, 9),
    attributes={"key": ("@0",)},
    variants={
        **KEYS,
        "list": at(":", (3, 0, -1, 3)),
        "nones-around-tensors": at(None, None, "@0", "@1", None, shape=BOX, outer=True),
        "none-between-tensors": at(":", "@0", None, "@1", shape=BOX),
    },
    rare_variants=RARE_KEYS,
    bindings={
        "jax": f"{JAX_LIMIT} and x[{KEY}]",
        "paddle": f"x[{KEY}]",
        "tinygrad": f"{TINYGRAD_LIMIT} and x[{KEY}]",
        "torch": f"{TORCH_LIMIT} and x[{KEY}]",
    },
)
SETITEM = writer(
    "setitem",
    lambda x, indices, value, key: (x[subscript(key, indices)], value),
    (X, DISTINCT_INDICES, Input("value", value_shape)),
    is_in_range,
    shape=(5, 9),
    attributes={"key": ("@0",)},
    variants={
        **KEYS,
        "broadcast": at("1:4", broadcast=True),
        "written-twice": WRITTEN_TWICE,
        "axes-of-one": at(":", "@0", shape=(1, 4, 1)),
    },
    rare_variants={
        **RARE_KEYS,
        "list": at(":", (2, 0, -1), shape=BOX),
    },
    bindings={
        "jax": f"{JAX_LIMIT} and x.at[{KEY}].set(value)",
        "paddle": ASSIGNED,
        "tinygrad": f"{TINYGRAD_LIMIT} and {ASSIGNED}",
        "torch": f"{TORCH_LIMIT} and {ASSIGNED}",
    },
)
