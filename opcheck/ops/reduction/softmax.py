import numpy as np

from opcheck.core.bound import Close
from opcheck.core.dtypes import Array
from opcheck.core.op import Input, Op, Trait, change
from opcheck.gpu import plans
from opcheck.ops.sizes import MODEL_ROWS, large_rows

# Kernels clamp the exponent, and a probability of 10⁻²⁸ in place of 0 changes no sum that it is part of.
NEGLIGIBLE = 2.0**-40


def probabilities(x: Array, axis: int) -> Close:
    shifted = x - x.max(axis, keepdims=True, initial=-np.inf)
    value = np.exp(shifted) / np.exp(shifted).sum(axis, keepdims=True)
    scale = np.nan_to_num(value * (1 - shifted)) + NEGLIGIBLE
    return Close(value, scale, x.shape[axis] if x.ndim else 1)


def backward(upstream: Array, x: Array, axis: int) -> dict[str, Close]:
    out, force = probabilities(x, axis), np.abs(upstream)
    value = out.value * (upstream - (upstream * out.value).sum(axis, keepdims=True))
    total = (force * out.scale).sum(axis, keepdims=True)
    # Differentiated through its subtraction, the maximum also receives a row of terms that should cancel.
    is_maximum = x == x.max(axis, keepdims=True, initial=-np.inf)
    return {"x": Close(value, out.scale * (force + total) + is_maximum * total, out.terms)}


SOFTMAX = Op(
    "softmax",
    inputs=(Input("x"),),
    forward=lambda x, axis: {"out": probabilities(x, axis)},
    backward=backward,
    traits=Trait.READS_VALUES | Trait.REDUCES,
    degree=1,
    attributes={"axis": -1},
    variants={
        "first-axis": change(attributes={"axis": 0}),
        "middle-axis": change(attributes={"axis": 1}, shape=(3, 17, 9)),
        "negative-axis": change(attributes={"axis": -3}, shape=(2, 5, 3, 4)),
    },
    bindings={
        "jax": "supported_if(x.ndim, 'a scalar has no axis') and jax.nn.softmax(x, axis)",
        "paddle": "F.softmax",
        "tinygrad": "x.softmax",
        "torch": "torch.softmax",
    },
    kernels=plans.Softmax(NEGLIGIBLE),
    large=large_rows(),
    model=MODEL_ROWS,
)
