"""The sum of a diagonal."""

import numpy as np

from opcheck.ops.declare import INTEGERS, Array, Close, Exact, Input, Op, Setup, change
from opcheck.ops.layers.contraction import NUMBERS, summed


def forward(x: Array, offset: int, axis1: int, axis2: int) -> dict[str, Close | Exact]:
    diagonal = np.diagonal(x, offset, axis1, axis2)
    return {"out": summed(diagonal.sum(-1), np.abs(diagonal).sum(-1), diagonal.shape[-1], INTEGERS[::-1])}


def backward(upstream: Array, x: Array, offset: int, axis1: int, axis2: int) -> dict[str, Close]:
    is_summed = np.eye(x.shape[axis1], x.shape[axis2], offset, bool)
    value = np.moveaxis(upstream[..., None, None] * is_summed, (-2, -1), (axis1, axis2))
    return {"x": Close(value, np.abs(value))}


def accepts(setup: Setup) -> bool:
    rank, axes = len(setup.shape), (setup.attributes["axis1"], setup.attributes["axis2"])
    return all(-rank <= axis < rank for axis in axes) and len({axis % rank for axis in axes}) == 2


TRACE = Op(
    "trace",
    inputs=(Input("x"),),
    forward=forward,
    backward=backward,
    degree=1,
    shape=(9, 9),
    attributes={"offset": 0, "axis1": 0, "axis2": 1},
    variants={
        "tall": change(shape=(9, 4)),
        "above": change(attributes={"offset": 2}, shape=(5, 9)),
        "below": change(attributes={"offset": -2}, shape=(5, 9)),
        "past-the-corner": change(attributes={"offset": 11}),
        "reversed-axes": change(attributes={"offset": 1, "axis1": -1, "axis2": 0}, shape=(4, 3, 5)),
    },
    accepts=accepts,
    output=None,
    dtypes=NUMBERS,
    bindings={
        "jax": "jnp.trace",
        "paddle": "paddle.trace",
        "torch": "supported_if((x.ndim, offset) == (2, 0), 'it has no offset and no batch') and x.trace()",
    },
)
