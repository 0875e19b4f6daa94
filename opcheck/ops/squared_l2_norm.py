import numpy as np

from opcheck.core.bound import Close
from opcheck.core.dtypes import Array
from opcheck.core.op import Input, Op, Trait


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
)
