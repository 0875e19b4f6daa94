"""The same elements in the same order, under another shape."""

import math
from collections.abc import Callable

import numpy as np

from opcheck.core.op import Attributes, Change
from opcheck.ops.declare import Array, Setup, Shape, change
from opcheck.ops.indexing.moving import has_axes, mover, on_axes


def to(shape: Callable[[Shape], Shape]) -> Change:
    return change(hints={"to": shape})


def new_shape(setup: Setup) -> Attributes:
    return {"shape": setup.hints.get("to", lambda shape: shape[::-1])(setup.shape)}


def flatten(x: Array, start_dim: int, end_dim: int) -> Array:
    shape = x.shape or (1,)
    first, last = start_dim % len(shape), end_dim % len(shape) + 1
    return x.reshape(*shape[:first], math.prod(shape[first:last]), *shape[last:])


def can_flatten(setup: Setup) -> bool:
    shape, first, last = setup.shape or (1,), setup.attributes["start_dim"], setup.attributes["end_dim"]
    return has_axes(shape, first) and has_axes(shape, last) and first % len(shape) <= last % len(shape)


def factors(setup: Setup) -> Attributes:
    size = setup.shape[setup.attributes["dim"]]
    first = next((each for each in (2, 3, 5, 7) if size % each == 0), 1)
    return {"sizes": (first, -1 if "inferred" in setup.hints else size // first)}


def squeeze(x: Array, dim: int | None) -> Array:
    return x.squeeze(dim) if dim is None or x.shape[dim] == 1 else x


RESHAPE = mover(
    "reshape",
    lambda x, shape: x.reshape(shape),
    # Nothing can be inferred from no elements.
    accepts=lambda setup: 0 not in setup.shape or -1 not in new_shape(setup)["shape"],
    derive=new_shape,
    variants={"inferred": to(lambda shape: (1, -1, *shape[:1]))},
    rare_variants={"flat": to(lambda shape: (math.prod(shape),)), "same": to(tuple)},
    bindings={
        "jax": "jnp.reshape",
        "paddle": "supported_if(0 not in shape, 'a size of 0 means that of the input') and x.reshape(shape)",
        "tinygrad": "x.reshape(tuple(shape))",
        "torch": "torch.reshape",
    },
)
FLATTEN = mover(
    "flatten",
    flatten,
    accepts=can_flatten,
    attributes={"start_dim": 0, "end_dim": -1},
    variants={
        "middle-axes": change(shape=(2, 3, 4, 5), attributes={"start_dim": 1, "end_dim": 2}),
        "negative-axes": change(shape=(2, 3, 4, 5), attributes={"start_dim": -4, "end_dim": -2}),
    },
    rare_variants={"one-axis": change(attributes={"start_dim": -1})},
    bindings={
        "jax": "supported_if(x.ndim, 'it takes axes that exist')"
        " and lax.collapse(x, start_dim % x.ndim, end_dim % x.ndim + 1)",
        "paddle": "paddle.flatten",
        "tinygrad": "x.flatten",
        "torch": "torch.flatten",
    },
)
UNFLATTEN = mover(
    "unflatten",
    lambda x, dim, sizes: x.reshape(*x.shape[:dim], *sizes, *x.shape[dim:][1:]),
    accepts=lambda setup: on_axes("dim")(setup) and not ("inferred" in setup.hints and 0 in setup.shape),
    attributes={"dim": -1},
    derive=factors,
    variants={"first-axis": change(attributes={"dim": 0}), "inferred": change(hints={"inferred": True})},
    bindings={
        "paddle": "paddle.unflatten",
        "tinygrad": "x.unflatten(dim, tuple(sizes))",
        "torch": "torch.unflatten",
    },
)
SQUEEZE = mover(
    "squeeze",
    squeeze,
    accepts=on_axes("dim"),
    shape=(4, 1, 9),
    arrange=lambda rows, width: (rows, 1, width),
    attributes={"dim": None},
    variants={
        "one-of-two": change(shape=(1, 4, 1), attributes={"dim": -1}),
        "longer-axis": change(attributes={"dim": 0}),
    },
    rare_variants={"only-ones": change(shape=(1, 1))},
    bindings={
        "jax": "supported_if(dim is None or x.shape[dim] == 1, 'the axis must have size 1')"
        " and jnp.squeeze(x, dim)",
        "paddle": "paddle.squeeze",
        "tinygrad": "x.squeeze",
        "torch": "x.squeeze() if dim is None else x.squeeze(dim)",
    },
)
UNSQUEEZE = mover(
    "unsqueeze",
    lambda x, dim: np.expand_dims(x, dim),
    accepts=lambda setup: has_axes((*setup.shape, 1), setup.attributes["dim"]),
    attributes={"dim": 0},
    variants={"last-axis": change(attributes={"dim": -1}), "middle-axis": change(attributes={"dim": -2})},
    rare_variants={"past-the-last-axis": change(attributes={"dim": 2})},
    bindings={
        "jax": "jnp.expand_dims",
        "paddle": "paddle.unsqueeze",
        "tinygrad": "x.unsqueeze",
        "torch": "torch.unsqueeze",
    },
)
