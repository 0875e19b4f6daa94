"""`norm`: the vector norm of order `p`, which over several axes takes them as one."""

import math

import numpy as np

from opcheck.ops.declare import F16, Array, Close, OneOf, Setup, change, fills
from opcheck.ops.reduction import ties
from opcheck.ops.reduction.axes import Rows
from opcheck.ops.reduction.rowwise import HASHABLE_AXIS, reduction


def powers_are_normal(setup: Setup) -> bool:
    """The square of a subnormal is 0 in the arithmetic, unless that is wider."""
    return setup.values is not fills.subnormal or setup.dtype is F16


def accepts(setup: Setup) -> bool:
    p = setup.attributes["p"]
    is_defined = Rows.of(setup).length > 0 or 0 <= p < math.inf
    return is_defined and powers_are_normal(setup) and not (setup.backward and p == 0)


def forward(x: Array, p: float) -> Close:
    sizes = np.abs(x)
    if math.isinf(p):
        value = (np.max if p > 0 else np.min)(sizes, 1, keepdims=True)
        return Close(value, np.zeros(value.shape))
    value = (sizes**p).sum(1, keepdims=True) ** (1 / p) if p else (x != 0).sum(1, keepdims=True) * 1.0
    # A general root is an exponential, whose error grows with its argument.
    growth = 1 if p in (0, 1, 2) else 1 + np.abs(np.log(value))
    return Close(value, value * growth, x.shape[1])


def backward(upstream: Array, x: Array, p: float) -> Close | OneOf:
    if math.isinf(p):
        return ties.at_rank(np.abs(x), upstream, -1 if p > 0 else 0, np.sign(x))
    norm = forward(x, p)
    value = upstream * np.sign(x) * (np.abs(x) / norm.value) ** (p - 1)
    kink = (x == 0) * np.abs(upstream) * (p == 1)
    return Close(value, np.abs(value) * (1 + abs(p - 1) * norm.scale / norm.value), norm.terms, leeway=kink)


def _orders(**orders: float) -> dict[str, object]:
    return {name.replace("_", "-"): change(attributes={"p": p}) for name, p in orders.items()}


VECTOR_NORM = reduction(
    "norm",
    forward,
    backward,
    degree=3,
    lengths=range(2**24 + 1),
    accepts=accepts,
    attributes={"p": 2.0},
    variants={
        **_orders(order_1=1.0, order_3=3.0, order_inf=math.inf),
        "order-0": change(attributes={"p": 0.0}, values=fills.zeros_and_ties),
    },
    rare_variants=_orders(order_minus_inf=-math.inf, order_minus_1=-1.0, order_one_and_a_half=1.5),
    bindings={
        "jax": f"jnp.linalg.vector_norm(x, axis={HASHABLE_AXIS}, keepdims=keepdim, ord=p)",
        "paddle": "paddle.linalg.vector_norm(x, p, axis, keepdim)",
        "torch": "torch.linalg.vector_norm(x, p, axis, keepdim)",
    },
)
