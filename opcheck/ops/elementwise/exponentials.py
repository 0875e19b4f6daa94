"""`exp` and `expm1`. Most kernels scale x by log₂e first, and that rounding grows |x| times in the result."""

import numpy as np

from opcheck.core.bound import Close
from opcheck.core.dtypes import Array
from opcheck.core.op import Input, Op, Trait
from opcheck.gpu import plans
from opcheck.ops.sizes import MODEL_FLAT, large_flat


def exp(x: Array) -> dict[str, Close]:
    return {"out": Close(np.exp(x), np.exp(x) * (1 + np.abs(x)))}


def exp_backward(upstream: Array, x: Array) -> dict[str, Close]:
    value = upstream * np.exp(x)
    return {"x": Close(value, np.abs(value) * (1 + np.abs(x)))}


def expm1(x: Array) -> dict[str, Close]:
    return {"out": Close(np.expm1(x), np.abs(np.expm1(x)) + np.nan_to_num(np.exp(x) * np.abs(x)))}


def expm1_backward(upstream: Array, x: Array) -> dict[str, Close]:
    # The slope is usually taken as the saved output plus 1.
    return {"x": Close(upstream * np.exp(x), np.abs(upstream) * (1 + np.exp(x) * (1 + np.abs(x))))}


EXP = Op(
    "exp",
    (Input("x"),),
    exp,
    exp_backward,
    Trait.READS_VALUES | Trait.UNARY,
    bindings={"jax": "jnp.exp", "paddle": "paddle.exp", "tinygrad": "x.exp", "torch": "torch.exp"},
    kernels=plans.Unary("exp"),
    large=large_flat(past_32=True),
    model=MODEL_FLAT,
)
EXPM1 = Op(
    "expm1",
    (Input("x"),),
    expm1,
    expm1_backward,
    Trait.READS_VALUES | Trait.UNARY,
    bindings={"jax": "jnp.expm1", "paddle": "paddle.expm1", "torch": "torch.expm1"},
    kernels=plans.Unary("expm1"),
    large=large_flat(),
    model=MODEL_FLAT,
)
