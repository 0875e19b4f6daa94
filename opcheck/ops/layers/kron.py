"""The Kronecker product."""

import string

import numpy as np

from opcheck.ops.declare import Array, Close, Exact, Input, Op, change
from opcheck.ops.layers.contraction import NUMBERS, Contraction, summed


def interleaved(x: Array, y: Array) -> Contraction:
    """The Kronecker product, before each axis of `x` is merged with that of `y`."""
    rank = max(x.ndim, y.ndim)
    left, right = string.ascii_uppercase[:rank], string.ascii_lowercase[:rank]
    labels = [left[rank - x.ndim :], right[rank - y.ndim :]]
    result = "".join(
        each for pair in zip(left, right, strict=True) for each in pair if each in "".join(labels)
    )
    return Contraction(labels, result, [x, y])


def kron(x: Array, y: Array) -> dict[str, Close | Exact]:
    value = np.kron(x, y)
    return {"out": summed(value, np.abs(value), 1)}


def kron_backward(upstream: Array, x: Array, y: Array) -> dict[str, Close]:
    plan = interleaved(x, y)
    sizes = plan.sizes()
    split = upstream.reshape([sizes[label] for label in plan.result])
    return dict(zip("xy", plan.gradients(split), strict=True))


KRON = Op(
    "kron",
    inputs=(Input("x"), Input("y", lambda setup: setup.hints.get("second", (3, 2)))),
    forward=kron,
    backward=kron_backward,
    degree=2,
    shape=(4, 5),
    variants={
        "lower-rank": change(hints={"second": (3,)}),
        "higher-rank": change(hints={"second": (2, 3, 2)}),
    },
    output=None,
    dtypes=NUMBERS,
    bindings={"jax": "jnp.kron", "paddle": "paddle.kron", "torch": "torch.kron"},
)
