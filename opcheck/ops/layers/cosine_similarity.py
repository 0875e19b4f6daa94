"""The cosine of the angle between two tensors, along an axis."""

import numpy as np

from opcheck.ops.declare import Array, Close, Input, Op, change, fills


def norm(x: Array, axis: int) -> Array:
    return np.asarray(np.sqrt(np.square(x).sum(axis, keepdims=True)))


def forward(x: Array, y: Array, axis: int, eps: float) -> dict[str, Close]:
    left, right = norm(x, axis), norm(y, axis)
    # PyTorch holds each norm above eps, and Paddle their product.
    each, both = np.maximum(left, eps) * np.maximum(right, eps), np.maximum(left * right, eps)
    value, scale, also = (
        np.asarray(terms.sum(axis))
        for terms in (x * y / each, np.abs(x * y) / np.minimum(each, both), x * y / both)
    )
    return {"out": Close(value, scale, x.shape[axis], also=also)}


def backward(upstream: Array, x: Array, y: Array, axis: int, eps: float) -> dict[str, Close]:
    left, right = (np.maximum(norm(each, axis), eps) for each in (x, y))
    share = np.expand_dims(upstream, axis) / (left * right)
    dot, size = (terms.sum(axis, keepdims=True) for terms in (x * y, np.abs(x * y)))
    # Where eps takes a norm's place, the gradient follows from which one's it takes.
    leeway = np.where(np.minimum(np.minimum(left, right), left * right) < 2 * eps, np.inf, 0)

    def gradient(own: Array, other: Array, length: Array) -> Close:
        scale = np.abs(share) * (np.abs(other) + np.abs(own) * size / length**2)
        return Close(share * (other - own * dot / length**2), scale, x.shape[axis], leeway=leeway)

    return {"x": gradient(x, y, left), "y": gradient(y, x, right)}


COSINE_SIMILARITY = Op(
    "cosine_similarity",
    inputs=(Input("x"), Input("y")),
    forward=forward,
    backward=backward,
    # The product of two squared norms.
    degree=4,
    attributes={"axis": -1, "eps": 2.0**-17},
    variants={
        "first-axis": change(attributes={"axis": 0}),
        "middle-axis": change(attributes={"axis": 1}, shape=(3, 9, 4)),
        "zero-vectors": change(values=fills.zeros),
    },
    accepts=lambda setup: -len(setup.shape) <= setup.attributes["axis"] < len(setup.shape),
    output=None,
    bindings={"paddle": "F.cosine_similarity", "torch": "F.cosine_similarity"},
)
