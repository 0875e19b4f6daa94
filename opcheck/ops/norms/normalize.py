"""Division by a vector's norm: `normalize`, and `weight_norm`, which gives each vector a learned length."""

import numpy as np

from opcheck.ops.broadcast import unbroadcast
from opcheck.ops.declare import Array, Close, Input, Op, Setup, Shape, Trait, change, fills


class Direction:
    """`x` over its `p`-norm along `axes`, or over `eps` if that is larger."""

    def __init__(self, x: Array, p: float, axes: tuple[int, ...], eps: float) -> None:
        self.x, self.p, self.axes = x, p, axes
        self.norm = (np.abs(x) ** p).sum(axes, keepdims=True) ** (1 / p)
        self.divisor = np.maximum(self.norm, eps)
        self.unit = x / self.divisor
        self.terms = x.size // max(self.norm.size, 1)

    def gradient(self, upstream: Array) -> Close:
        slope = np.where(self.norm == self.divisor, np.abs(self.unit) ** (self.p - 1), 0) / self.divisor
        along, size = (
            each.sum(self.axes, keepdims=True)
            for each in (upstream * self.unit, np.abs(upstream * self.unit))
        )
        value = upstream / self.divisor - np.sign(self.x) * slope * along
        # The 1-norm has a kink at 0.
        leeway = (self.x == 0) * slope * np.abs(along)
        return Close(value, np.abs(upstream) / self.divisor + slope * size, self.terms, leeway=leeway)


def normalize(x: Array, p: float, dim: int, eps: float) -> dict[str, Close]:
    direction = Direction(x, p, (dim,), eps)
    return {"out": Close(direction.unit, np.abs(direction.unit), direction.terms)}


def direction_of(v: Array, dim: int) -> Direction:
    return Direction(v, 2, tuple(axis for axis in range(v.ndim) if axis != dim), 0)


def weight_norm(v: Array, g: Array, dim: int) -> dict[str, Close]:
    direction = direction_of(v, dim)
    return {"out": Close(direction.unit * g, np.abs(direction.unit * g), direction.terms)}


def weight_norm_backward(upstream: Array, v: Array, g: Array, dim: int) -> dict[str, Close]:
    direction = direction_of(v, dim)
    terms = upstream * direction.unit
    return {"v": direction.gradient(upstream * g), "g": unbroadcast(terms, np.abs(terms), g.shape)}


def lengths(setup: Setup) -> Shape:
    return tuple(size if axis == setup.attributes["dim"] else 1 for axis, size in enumerate(setup.shape))


NORMALIZE = Op(
    "normalize",
    inputs=(Input("x"),),
    forward=normalize,
    backward=lambda upstream, x, p, dim, eps: {"x": Direction(x, p, (dim,), eps).gradient(upstream)},
    traits=Trait.READS_VALUES | Trait.REDUCES,
    degree=3,
    # Near the usual 1e-12, and exact in float32.
    attributes={"p": 2.0, "dim": -1, "eps": 2.0**-40},
    variants={
        "first-axis": change(attributes={"dim": 0}),
        "1-norm": change(attributes={"p": 1.0}),
        "3-norm": change(attributes={"p": 3.0}),
        "norm-below-eps": change(attributes={"eps": 0.25}, values=fills.small_variance),
        "zeros": change(attributes={"eps": 2.0**-10}, values=fills.zeros),
    },
    accepts=lambda setup: bool(setup.shape),
    bindings={"paddle": "F.normalize", "tinygrad": "x.normalize", "torch": "F.normalize"},
)
WEIGHT_NORM = Op(
    "weight_norm",
    inputs=(Input("v"), Input("g", lengths, parameter=True)),
    forward=weight_norm,
    backward=weight_norm_backward,
    traits=Trait.NONE,
    attributes={"dim": 0},
    variants={
        "last-axis": change(shape=(4, 3, 17), attributes={"dim": 2}),
        "middle-axis": change(shape=(4, 3, 17), attributes={"dim": 1}),
    },
    # Both are parameters of one layer.
    accepts=lambda setup: len(setup.shape) > 1 and all(setup.shape) and not setup.parameter_dtype,
    bindings={
        "paddle": "paddle.nn.utils.weight_norm_hook._weight_norm(v, g.flatten(), dim)",
        "torch": "torch._weight_norm",
    },
)
