import numpy as np

from opcheck.core.bound import Exact
from opcheck.core.dtypes import Array, Shape
from opcheck.core.op import Input, Op, Setup, change, in_one_float
from opcheck.ops.indexing.moving import MOVABLE, on_axes, resized

SECOND_LENGTH = 5


def backward(upstream: Array, x: Array, y: Array, axis: int) -> dict[str, Exact]:
    first, second = np.split(upstream, [x.shape[axis]], axis)
    return {"x": Exact(first), "y": Exact(second)}


def with_length(setup: Setup, length: int) -> Shape:
    return resized(setup.shape, setup.attributes["axis"], length)


CONCAT = Op(
    "concat",
    inputs=(Input("x"), Input("y", lambda setup: with_length(setup, SECOND_LENGTH))),
    forward=lambda x, y, axis: {"out": Exact(np.concatenate([x, y], axis))},
    backward=backward,
    attributes={"axis": -1},
    dtypes=MOVABLE,
    variants={
        "first-axis": change(attributes={"axis": 0}),
        "middle-axis": change(shape=(3, 4, 5), attributes={"axis": 1}),
        "negative-axis": change(shape=(3, 4, 5), attributes={"axis": -3}),
        "equal-shapes": change(shape=(4, SECOND_LENGTH)),
    },
    accepts=on_axes("axis"),
    output=lambda setup: (
        with_length(setup, setup.shape[setup.attributes["axis"]] + SECOND_LENGTH),
        setup.dtype,
    ),
    plain=in_one_float,
    bindings={
        "jax": "jnp.concatenate([x, y], axis)",
        "paddle": "paddle.concat([x, y], axis)",
        "tinygrad": "x.cat(y, dim=axis)",
        "torch": "torch.cat([x, y], axis)",
    },
)
