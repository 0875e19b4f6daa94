"""`add`, `sub` and `multiply`. Each wider type has over twice the bits, so rounding through it is exact."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from opcheck.core import fills
from opcheck.core.bound import Close, Exact
from opcheck.core.dtypes import COMPLEX64, NUMBERS, Array
from opcheck.core.op import Op, Trait, change, in_one_float
from opcheck.gpu import plans
from opcheck.ops.broadcast import OPERANDS, RARE_VARIANTS, VARIANTS, broadcast_shape, unbroadcast
from opcheck.ops.elementwise.binary import pairwise
from opcheck.ops.elementwise.unary import either_zero
from opcheck.ops.sizes import MODEL_FLAT, large_flat


def weighted(upstream: Array, x: Any, y: Any, weights: tuple[Any, Any]) -> dict[str, Close]:
    terms = (upstream * np.conj(weight) for weight in weights)
    return {
        name: unbroadcast(each, np.abs(each), np.shape(operand))
        for name, operand, each in zip("xy", (x, y), terms, strict=True)
    }


def add_backward(upstream: Array, x: Array, y: Array) -> dict[str, Close]:
    return weighted(upstream, x, y, (1, 1))


def multiply_backward(upstream: Array, x: Array, y: Array) -> dict[str, Close]:
    return weighted(upstream, x, y, (y, x))


def result(operation: np.ufunc, x: Any, y: Any) -> dict[str, Close | Exact]:
    value = np.asarray(operation(x, y))
    if np.iscomplexobj(value):
        return {"out": Close(value, np.abs(value))}
    # With a Python number it may be a scaling and a shift in one, which loses the sign of a zero.
    return {"out": either_zero(value) if np.isscalar(x) or np.isscalar(y) else Exact(value)}


ADD = Op(
    "add",
    inputs=OPERANDS,
    forward=partial(result, np.add),
    backward=add_backward,
    traits=Trait.READS_VALUES | Trait.ROUNDS | Trait.BINARY,
    variants={
        **VARIANTS,
        "broadcast-many-rows": change(shape=(4096, 8), hints={"second": "row"}, upstream=fills.ones),
    },
    rare_variants=RARE_VARIANTS,
    output=lambda setup: (broadcast_shape(setup), setup.dtype),
    dtypes=(*NUMBERS, COMPLEX64),
    bindings=pairwise("add", "+"),
    plain=in_one_float,
    kernels=plans.Binary("add"),
    large=large_flat(past_32=True),
    model=MODEL_FLAT,
)
SUB = replace(
    ADD,
    name="sub",
    forward=partial(result, np.subtract),
    backward=lambda upstream, x, y: weighted(upstream, x, y, (1, -1)),
    bindings=pairwise("sub", "-", jax="jnp.subtract", paddle="paddle.subtract"),
    plain=lambda setup: True,
    kernels=None,
    large=(),
    model=(),
)
MULTIPLY = replace(
    ADD,
    name="multiply",
    forward=partial(result, np.multiply),
    backward=multiply_backward,
    bindings=pairwise("mul", "*", jax="jnp.multiply", paddle="paddle.multiply"),
    kernels=plans.Binary("multiply"),
    large=large_flat(),
)
