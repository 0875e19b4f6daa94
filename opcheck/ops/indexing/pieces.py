"""Cutting a tensor into pieces along an axis, and stacking pieces."""

from collections.abc import Sequence

import numpy as np

from opcheck.core.op import Attributes
from opcheck.ops.declare import Array, Input, Setup, change
from opcheck.ops.indexing.indices import LAST_AXIS, MIDDLE_AXIS, has_dim, length
from opcheck.ops.indexing.moving import has_axes, mover

# Each is an output of its own.
MOST_PIECES = 16


def split(x: Array, dim: int, sizes: int | Sequence[int]) -> list[Array]:
    cuts = (
        np.arange(sizes, x.shape[dim], sizes) if isinstance(sizes, int) else np.cumsum(sizes[:-1], dtype=int)
    )
    return np.split(x, cuts, dim)


def split_sizes(setup: Setup) -> Attributes:
    return {"sizes": setup.hints.get("sizes", lambda n: (n - n // 2 - n // 4, n // 2, n // 4))(length(setup))}


def chunk(x: Array, chunks: int, dim: int) -> list[Array]:
    return split(x, dim, -(-x.shape[dim] // chunks)) if x.shape[dim] else [x] * chunks


def window(setup: Setup) -> Attributes:
    start, count = setup.hints.get("window", lambda n: (n // 4, n - n // 2))(length(setup))
    return {"start": start, "length": count}


def narrow(x: Array, dim: int, start: int, length: int) -> Array:
    return x.take(np.arange(start, start + length), dim)


STACK = mover(
    "stack",
    lambda xs, dim: np.stack(xs, dim),
    (Input("xs", shapes=lambda setup: [setup.shape] * setup.hints.get("count", 3)),),
    accepts=lambda setup: has_axes((*setup.shape, 1), setup.attributes["dim"]),
    attributes={"dim": 0},
    variants={
        "last-axis": LAST_AXIS,
        "middle-axis": change(attributes={"dim": 1}),
        "one-tensor": change(hints={"count": 1}),
    },
    rare_variants={"many-tensors": change(hints={"count": MOST_PIECES + 1})},
    bindings={
        "jax": "jnp.stack",
        "paddle": "paddle.stack",
        # It was a static method of a list until May 2024.
        "tinygrad": "tinygrad.Tensor.stack("
        "*([xs] if 'tensors' in inspect.signature(tinygrad.Tensor.stack).parameters else xs), dim=dim)",
        "torch": "torch.stack",
    },
)
SPLIT = mover(
    "split",
    split,
    accepts=has_dim,
    shape=(7, 9),
    attributes={"dim": 0},
    derive=split_sizes,
    outputs=("out.*",),
    variants={
        "last-axis": LAST_AXIS,
        "by-size": change(attributes={"dim": 1}, hints={"sizes": lambda n: max(n // 3, 1)}),
        "by-size-with-a-rest": change(hints={"sizes": lambda n: n // 2 + 2}),
        "empty-piece": change(hints={"sizes": lambda n: (n // 2, 0, n - n // 2)}),
    },
    rare_variants={"middle-axis": MIDDLE_AXIS, "one-piece": change(hints={"sizes": lambda n: (n,)})},
    bindings={
        "jax": "lax.split(x, sizes, dim % x.ndim) if isinstance(sizes, list)"
        " else jnp.split(x, np.arange(sizes, x.shape[dim], sizes), dim)",
        "paddle": "supported_if(isinstance(sizes, list), 'a number is that of the pieces')"
        " and paddle.split(x, sizes, dim)",
        "tinygrad": "x.split(sizes, dim)",
        "torch": "torch.split(x, sizes, dim)",
    },
)
CHUNK = mover(
    "chunk",
    chunk,
    accepts=has_dim,
    attributes={"chunks": 3, "dim": -1},
    outputs=("out.*",),
    variants={
        "first-axis": change(attributes={"chunks": 2, "dim": 0}),
        "shorter-last": change(attributes={"chunks": 5}),
        "fewer-than-asked": change(shape=(4, 6), attributes={"chunks": 4}),
    },
    rare_variants={"one-piece": change(attributes={"chunks": 1})},
    bindings={
        target: f"supported_if(x.shape[dim] % chunks == 0, 'the pieces must be equal') and {call}"
        for target, call in (("jax", "jnp.split(x, chunks, dim)"), ("paddle", "paddle.chunk(x, chunks, dim)"))
    }
    | {"tinygrad": "x.chunk", "torch": "torch.chunk"},
    arrange=lambda rows, width: (rows, 3 * width),
)
UNBIND = mover(
    "unbind",
    lambda x, dim: list(np.moveaxis(x, dim, 0)),
    accepts=lambda setup: has_dim(setup) and 0 < length(setup) <= MOST_PIECES,
    shape=(4, 9),
    attributes={"dim": 0},
    outputs=("out.*",),
    variants={"last-axis": LAST_AXIS, "middle-axis": MIDDLE_AXIS, "vector": change(shape=(3,))},
    bindings={"jax": "jnp.unstack(x, axis=dim)", "paddle": "paddle.unbind", "torch": "torch.unbind"},
)
NARROW = mover(
    "narrow",
    narrow,
    accepts=has_dim,
    attributes={"dim": -1},
    derive=window,
    variants={
        "first-axis": change(attributes={"dim": 0}),
        "from-the-end": change(hints={"window": lambda n: (-(n // 2), n // 2)}),
        "nothing": change(hints={"window": lambda n: (n // 2, 0)}),
    },
    rare_variants={"middle-axis": MIDDLE_AXIS, "whole": change(hints={"window": lambda n: (0, n)})},
    bindings={
        "jax": "lax.dynamic_slice_in_dim(x, start, length, dim)",
        "paddle": "paddle.narrow",
        "tinygrad": "supported_if(start >= 0, 'bounds count from the start') and x.shrink("
        "tuple((start, start + length) if axis == dim % x.ndim else None for axis in range(x.ndim)))",
        "torch": "torch.narrow",
    },
)
