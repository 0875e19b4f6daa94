import numpy as np

from opcheck.core.bound import Exact
from opcheck.core.dtypes import Array, Shape
from opcheck.core.op import Input, Op, Setup, change

SECOND_LENGTH = 5


def backward(upstream: Array, x: Array, y: Array, axis: int) -> dict[str, Exact]:
    first, second = np.split(upstream, [x.shape[axis]], axis)
    return {"x": Exact(first), "y": Exact(second)}


def with_length(setup: Setup, length: int) -> Shape:
    shape = list(setup.shape)
    shape[setup.attributes["axis"]] = length
    return tuple(shape)


CONCAT = Op(
    "concat",
    inputs=(Input("x"), Input("y", lambda setup: with_length(setup, SECOND_LENGTH))),
    forward=lambda x, y, axis: {"out": Exact(np.concatenate([x, y], axis))},
    backward=backward,
    attributes={"axis": -1},
    variants={"first-axis": change(attributes={"axis": 0})},
    accepts=lambda setup: bool(setup.shape),
    output=lambda setup: (
        with_length(setup, setup.shape[setup.attributes["axis"]] + SECOND_LENGTH),
        setup.dtype,
    ),
    bindings={
        "paddle": "paddle.concat([x, y], axis)",
        "tinygrad": "x.cat(y, dim=axis)",
        "torch": "torch.cat([x, y], axis)",
    },
)
