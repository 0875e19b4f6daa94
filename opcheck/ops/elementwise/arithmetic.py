"""`add` and `multiply`. Each wider type has over twice the bits, so rounding through it is still exact."""

from dataclasses import replace

import numpy as np

from opcheck.core import fills
from opcheck.core.bound import Close, Exact
from opcheck.core.dtypes import Array
from opcheck.core.op import Op, Trait, change
from opcheck.gpu import plans
from opcheck.ops.broadcast import OPERANDS, RARE_VARIANTS, VARIANTS, broadcast_shape, unbroadcast
from opcheck.ops.sizes import MODEL_FLAT, large_flat


def add_backward(upstream: Array, x: Array, y: Array) -> dict[str, Close]:
    return {name: unbroadcast(upstream, np.abs(upstream), each.shape) for name, each in (("x", x), ("y", y))}


def multiply_backward(upstream: Array, x: Array, y: Array) -> dict[str, Close]:
    return {
        "x": unbroadcast(upstream * y, np.abs(upstream * y), x.shape),
        "y": unbroadcast(upstream * x, np.abs(upstream * x), y.shape),
    }


ADD = Op(
    "add",
    inputs=OPERANDS,
    forward=lambda x, y: {"out": Exact(x + y)},
    backward=add_backward,
    traits=Trait.READS_VALUES | Trait.ROUNDS,
    variants={
        **VARIANTS,
        "broadcast-many-rows": change(shape=(4096, 8), hints={"second": "row"}, upstream=fills.ones),
    },
    rare_variants=RARE_VARIANTS,
    output=lambda setup: (broadcast_shape(setup), setup.dtype),
    bindings={"paddle": "paddle.add", "tinygrad": "x.add", "torch": "torch.add"},
    kernels=plans.Binary("add"),
    large=large_flat(past_32=True),
    model=MODEL_FLAT,
)
MULTIPLY = replace(
    ADD,
    name="multiply",
    forward=lambda x, y: {"out": Exact(x * y)},
    backward=multiply_backward,
    bindings={"paddle": "paddle.multiply", "tinygrad": "x.mul", "torch": "torch.mul"},
    kernels=plans.Binary("multiply"),
    large=large_flat(),
)
