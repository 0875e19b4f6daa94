"""The cross product, along an axis of three elements."""

import numpy as np

from opcheck.ops.declare import F16, Array, Close, Input, Op, Setup, change, fills
from opcheck.ops.layers.contraction import NUMBERS, summed


def crossed(x: Array, y: Array, axis: int) -> tuple[Array, Array]:
    """The value and S."""
    first, second = (np.roll(x, -step, axis) * np.roll(y, step, axis) for step in (1, -1))
    return first - second, np.abs(first) + np.abs(second)


def backward(upstream: Array, x: Array, y: Array, axis: int) -> dict[str, Close]:
    return {"x": Close(*crossed(y.conj(), upstream, axis)), "y": Close(*crossed(upstream, x.conj(), axis))}


def accepts(setup: Setup) -> bool:
    axis, rank = setup.attributes["axis"], len(setup.shape)
    # Nearly every result would be past float16's range, and then NaN is as good as an infinity.
    overflows = setup.dtype is F16 and setup.values is fills.huge
    return bool(-rank <= axis < rank and setup.shape[axis] == 3 and not overflows)


CROSS = Op(
    "cross",
    inputs=(Input("x"), Input("y")),
    forward=lambda x, y, axis: {"out": summed(*crossed(x, y, axis), 2)},
    backward=backward,
    degree=2,
    shape=(11, 3),
    attributes={"axis": -1},
    variants={
        "first-axis": change(attributes={"axis": 0}, shape=(3, 5)),
        "middle-of-three-axes-of-3": change(attributes={"axis": 1}, shape=(3, 3, 3)),
        "one-vector": change(shape=(3,)),
    },
    arrange=lambda rows, width: (width, 3),
    accepts=accepts,
    dtypes=NUMBERS,
    bindings={
        "jax": "jnp.cross(x, y, axis=axis)",
        "paddle": "paddle.cross",
        "torch": "torch.linalg.cross(x, y, dim=axis)",
    },
)
