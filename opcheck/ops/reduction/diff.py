"""`diff`: the differences of neighbours, taken `n` times. Of booleans, whether they differ."""

import numpy as np

from opcheck.ops.declare import Array, Close, Exact, Input, Op, change
from opcheck.ops.reduction import axes
from opcheck.ops.reduction.accumulated import NUMBERS


def _sizes(x: Array, n: int, axis: int) -> Array:
    sizes = np.moveaxis(np.abs(x), axis, 0)
    for _ in range(n):
        sizes = sizes[1:] + sizes[:-1]
    return np.moveaxis(sizes, 0, axis)


def forward(x: Array, n: int, axis: int) -> dict[str, Close | Exact]:
    value = np.diff(x, n, axis)
    return {"out": Exact(value) if x.dtype.kind in "bi" else Close(value, _sizes(x, n, axis))}


def backward(upstream: Array, x: Array, n: int, axis: int) -> dict[str, Close]:
    margins = [(0, 0)] * x.ndim
    margins[axis] = (n, x.shape[axis] - upstream.shape[axis])
    padded = np.pad(upstream, margins)
    return {"x": Close((-1) ** n * np.diff(padded, n, axis), _sizes(padded, n, axis))}


DIFF = Op(
    "diff",
    inputs=(Input("x"),),
    forward=forward,
    backward=backward,
    degree=1,
    attributes={"n": 1, "axis": -1},
    variants={"third-order": change(attributes={"n": 3})}
    | axes.ONE_AXIS
    | axes.MIDDLE_AXIS
    | axes.ONE_COLUMN,
    rare_variants={"second-order": change(attributes={"n": 2})},
    accepts=lambda setup: bool(setup.shape) and axes.is_valid(setup),
    output=None,
    dtypes=NUMBERS,
    bindings={"jax": "jnp.diff", "paddle": "paddle.diff", "torch": "torch.diff"},
)
