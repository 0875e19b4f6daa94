"""log(x / (1 − x)). With `eps`, x is first clamped to [eps, 1 − eps]; without, it is NaN outside [0, 1]."""

import numpy as np

from opcheck.core import fills
from opcheck.core.bound import Close
from opcheck.core.dtypes import Array
from opcheck.core.op import Input, Op, Trait, change
from opcheck.gpu import plans
from opcheck.ops.sizes import MODEL_FLAT, large_flat


def forward(x: Array, eps: float | None) -> dict[str, Close]:
    inside = x if eps is None else np.clip(x, eps, 1 - eps)
    value = np.log(inside / (1 - inside))
    return {"out": Close(value, 1 + np.abs(value))}


def backward(upstream: Array, x: Array, eps: float | None) -> dict[str, Close]:
    value = upstream / (x * (1 - x))
    if eps is None:
        value = np.where((x < 0) | (x > 1), np.nan, value)
    else:
        value = np.where((x < eps) | (x > 1 - eps), 0, value)
    return {"x": Close(value, np.abs(value))}


LOGIT = Op(
    "logit",
    inputs=(Input("x"),),
    forward=forward,
    backward=backward,
    traits=Trait.READS_VALUES | Trait.UNARY,
    values=fills.probabilities,
    attributes={"eps": None},
    variants={"clamped": change(attributes={"eps": 0.125})},
    bindings={
        "jax": "supported_if(eps is None, 'it has no eps') and jax.scipy.special.logit(x)",
        "paddle": "paddle.logit",
        "torch": "torch.logit",
    },
    kernels=plans.Unary("logit"),
    large=large_flat(),
    model=MODEL_FLAT,
)
