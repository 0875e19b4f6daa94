import numpy as np

from opcheck.core.bound import Close
from opcheck.core.dtypes import Array
from opcheck.core.op import Input, Op, Trait
from opcheck.gpu import plans
from opcheck.gpu.sums import Term
from opcheck.ops.sizes import MODEL_FLAT, large_flat


def forward(x: Array) -> dict[str, Close]:
    total = np.asarray(np.square(x).sum())
    return {"out": Close(total, total, x.size)}


def backward(upstream: Array, x: Array) -> dict[str, Close]:
    return {"x": Close(2 * upstream * x, np.abs(2 * upstream * x))}


SQUARED_L2_NORM = Op(
    "squared_l2_norm",
    inputs=(Input("x"),),
    forward=forward,
    backward=backward,
    traits=Trait.READS_VALUES | Trait.REDUCES,
    degree=2,
    output=lambda setup: ((), setup.dtype),
    bindings={"paddle": "paddle._C_ops.squared_l2_norm(x).reshape([])"},
    kernels=plans.Sum(Term.SQUARE),
    large=large_flat(past_32=True),
    model=MODEL_FLAT,
)
