"""Ops that copy an element to several places, so that its gradient is a sum."""

import numpy as np

from opcheck.core.op import Attributes
from opcheck.ops.declare import Array, Setup, Shape, change
from opcheck.ops.indexing.moving import has_axes, mover, on_axes


def expanded_shape(setup: Setup) -> Attributes:
    copies, keeps = setup.hints.get("copies", 3), "keep" in setup.hints
    sizes = (copies if size == 1 else -1 if keeps else size for size in setup.shape)
    return {"shape": (*setup.hints.get("leading", ()), *sizes)}


def expand(x: Array, shape: Shape) -> Array:
    own = (1,) * (len(shape) - x.ndim) + x.shape
    return np.broadcast_to(x, [old if new == -1 else new for old, new in zip(own, shape, strict=True)])


def tiles(setup: Setup) -> Attributes:
    """The hint gives those of the last axes."""
    last = setup.hints.get("last", (2, 3))
    rank = len(setup.shape) + setup.hints.get("more_axes", 0)
    return {"repeats": ((1,) * rank + last)[len(last) :]}


def counts(setup: Setup) -> Attributes:
    if "uneven" not in setup.hints:
        return {"repeats": setup.hints.get("repeats", 3)}
    return {"repeats": tuple((2 + at) % 4 for at in range(setup.shape[setup.attributes["dim"]]))}


def unfold(x: Array, dimension: int, size: int, step: int) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(x, size, dimension)
    return windows[(slice(None),) * (dimension % x.ndim) + (slice(None, None, step),)]


def holds_a_window(setup: Setup) -> bool:
    axis = setup.attributes["dimension"]
    return has_axes(setup.shape, axis) and setup.shape[axis] >= setup.attributes["size"]


EXPAND = mover(
    "expand",
    expand,
    shape=(4, 1, 9),
    arrange=lambda rows, width: (rows, 1, width),
    derive=expanded_shape,
    variants={
        "more-axes": change(hints={"leading": (2, 1)}),
        "kept-sizes": change(hints={"keep": True}),
        "to-nothing": change(hints={"copies": 0}),
    },
    rare_variants={"last-axis": change(shape=(4, 1))},
    bindings={
        "jax": "supported_if(-1 not in shape, 'every size must be given') and jnp.broadcast_to(x, shape)",
        "paddle": "paddle.expand",
        "tinygrad": "x.expand(tuple(shape))",
        "torch": "x.expand",
    },
)
REPEAT = mover(
    "repeat",
    lambda x, repeats: np.tile(x, repeats),
    derive=tiles,
    variants={
        "more-axes": change(hints={"last": (2, 1, 2), "more_axes": 1}),
        "zero-times": change(hints={"last": (0, 2)}),
    },
    rare_variants={"once": change(hints={"last": (1,)})},
    bindings={"jax": "jnp.tile", "paddle": "paddle.tile", "tinygrad": "x.repeat", "torch": "x.repeat"},
)
REPEAT_INTERLEAVE = mover(
    "repeat_interleave",
    lambda x, dim, repeats: x.repeat(np.array(repeats, np.int64), dim),
    accepts=on_axes("dim"),
    attributes={"dim": 0},
    derive=counts,
    variants={
        "last-axis": change(attributes={"dim": -1}),
        "flattened": change(attributes={"dim": None}),
        "uneven": change(hints={"uneven": True}),
    },
    rare_variants={"once": change(hints={"repeats": 1}), "zero-times": change(hints={"repeats": 0})},
    bindings={
        "jax": "jnp.repeat(x, np.array(repeats, int), dim)",
        "paddle": "paddle.repeat_interleave("
        "x, paddle.to_tensor(repeats, 'int64') if isinstance(repeats, list) else repeats, dim)",
        "tinygrad": "supported_if(isinstance(repeats, int), 'every element is repeated alike')"
        " and x.repeat_interleave(repeats, dim)",
        "torch": "x.repeat_interleave("
        "x.new_tensor(repeats, dtype=torch.int64) if isinstance(repeats, list) else repeats, dim)",
    },
)
UNFOLD = mover(
    "unfold",
    unfold,
    accepts=holds_a_window,
    attributes={"dimension": -1, "size": 4, "step": 3},
    variants={
        "first-axis": change(attributes={"dimension": 0, "size": 2, "step": 1}),
        "gaps": change(attributes={"size": 2, "step": 5}),
        "one-window": change(shape=(3, 4)),
    },
    rare_variants={"middle-axis": change(shape=(2, 11, 3), attributes={"dimension": 1})},
    bindings={"paddle": "paddle.unfold", "tinygrad": "x.unfold", "torch": "x.unfold"},
)
