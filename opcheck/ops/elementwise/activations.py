"""Activations. Their arguments are numbers that every type holds exactly."""

from typing import Any

import numpy as np

from opcheck.core.op import Binding
from opcheck.ops.declare import FLOATS, INT32, Array, Op, change, fills
from opcheck.ops.elementwise.unary import Curve, Pieces, calls, finite, one, one_but_near_zero, unary

SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805
PAST_THE_BENDS = fills.between(-8, 8)


def activation(name: str, curve: Curve, own: dict[str, Binding] | None = None, **fields: Any) -> Op:
    usual: dict[str, Binding] = {"jax": f"jax.nn.{name}", "paddle": f"F.{name}", "torch": f"F.{name}"}
    return unary(name, curve, calls(name, **usual | (own or {})), **{"dtypes": FLOATS, **fields})


def tried(name: str, usual: float, **others: float) -> dict[str, Any]:
    """The fields for one argument: its usual value, and its others by the names of their cases."""
    variants = {case.replace("_", "-"): change(attributes={name: each}) for case, each in others.items()}
    return {"attributes": {name: usual}, "variants": variants}


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def softplus(x: Array, beta: float = 1) -> Array:
    return np.asarray(np.where(beta * x > 40, x, np.log1p(np.exp(beta * x)) / beta))


def hardsigmoid(x: Array) -> Array:
    return np.asarray(np.clip(x / 6 + 0.5, 0, 1))


def exponential_below_zero(height: Any, width: Any = lambda **attributes: 1, gain: float = 1) -> Curve:
    """`gain` times x, or times height · (exp(x / width) − 1) where x is negative."""
    return Curve(
        lambda x, **own: gain * np.where(x > 0, x, height(**own) * np.expm1(x / width(**own))),
        lambda x, **own: gain * np.where(x > 0, 1, height(**own) / width(**own) * np.exp(x / width(**own))),
        lambda x, **own: (x < 0) * height(**own) * one_but_near_zero(x),
        one,
    )


def mish_slope(x: Array) -> Array:
    gate = np.tanh(softplus(x))
    return np.asarray(gate + x * (1 - gate**2) * sigmoid(x))


RELU = activation(
    "relu", Pieces(lambda x: np.maximum(x, 0), lambda x: (x > 0) * 1.0), dtypes=(*FLOATS, INT32)
)
RELU6 = activation(
    "relu6", Curve(lambda x: np.clip(x, 0, 6), lambda x: ((x > 0) & (x < 6)) * 1.0), values=PAST_THE_BENDS
)
LEAKY_RELU = activation(
    "leaky_relu",
    Curve(lambda x, slope: np.where(x > 0, x, x * slope), lambda x, slope: np.where(x > 0, 1, slope)),
    {"tinygrad": "(getattr(x, 'leaky_relu', None) or x.leakyrelu)(slope)"},
    **tried("slope", 0.125, steep=2.0, negative_slope=-0.5),
)
ELU = activation("elu", exponential_below_zero(lambda alpha: alpha), **tried("alpha", 1.0, small_alpha=0.25))
CELU = activation(
    "celu",
    exponential_below_zero(lambda alpha: alpha, lambda alpha: alpha),
    **tried("alpha", 1.0, large_alpha=2.0),
)
SELU = activation(
    "selu",
    exponential_below_zero(lambda: SELU_ALPHA, gain=SELU_SCALE),
    {"tinygrad": f"x.selu({SELU_ALPHA}, {SELU_SCALE})"},  # its defaults have five digits
)
SIGMOID = activation(
    "sigmoid",
    Curve(sigmoid, lambda x: sigmoid(x) * sigmoid(-x), slope_size=sigmoid),
    {"torch": "torch.sigmoid"},
    dtypes=(*FLOATS, INT32),
)
LOGSIGMOID = activation(
    "logsigmoid",
    Curve(lambda x: -softplus(-x), lambda x: sigmoid(-x), one, one),
    {"jax": "jax.nn.log_sigmoid", "paddle": "F.log_sigmoid"},
)
SOFTPLUS = activation(
    "softplus",
    Curve(softplus, lambda x, beta: sigmoid(beta * x), one, one),
    {
        "jax": "supported_if(beta == 1, 'it has no beta') and jax.nn.softplus(x)",
        # Past 40 the function is x even in float64. The default of 20 is for float32.
        "paddle": "F.softplus(x, beta, 40)",
        "torch": "F.softplus(x, beta, 40)",
    },
    **tried("beta", 1.0, sharp=4.0, soft=0.25),
)
SOFTSIGN = activation(
    "softsign",
    Curve(lambda x: x / (1 + np.abs(x)), lambda x: (1 + np.abs(x)) ** -2.0, slope_size=one),
    {"jax": "jax.nn.soft_sign"},
)
MISH = activation(
    "mish", Curve(lambda x: x * np.tanh(softplus(x)), mish_slope, finite, lambda x: 1 + finite(x))
)
HARDTANH = activation(
    "hardtanh",
    Pieces(lambda x, low, high: np.clip(x, low, high), lambda x, low, high: ((x > low) & (x < high)) * 1.0),
    {"jax": "supported_if((low, high) == (-1, 1), 'it has no limits') and jax.nn.hard_tanh(x)"},
    attributes={"low": -1.0, "high": 1.0},
    variants={"uneven-limits": change(attributes={"low": 0.5, "high": 2.0})},
)
HARDSIGMOID = activation(
    "hardsigmoid",
    Curve(hardsigmoid, lambda x: (np.abs(x) < 3) / 6, lambda x: (np.abs(x) <= 3) / 2),
    {"jax": "jax.nn.hard_sigmoid", "paddle": "F.hardsigmoid(x, 1 / 6, 0.5)"},
    values=PAST_THE_BENDS,
)
HARDSWISH = activation(
    "hardswish",
    Curve(
        lambda x: x * hardsigmoid(x),
        lambda x: np.where(np.abs(x) < 3, x / 3 + 0.5, x > 0),
        lambda x: (np.abs(x) <= 3) * finite(x),
        lambda x: np.abs(x) <= 3,
    ),
    {"jax": "jax.nn.hard_swish"},
    values=PAST_THE_BENDS,
)
HARDSHRINK = activation(
    "hardshrink",
    Pieces(lambda x, limit: np.where(np.abs(x) <= limit, 0, x), lambda x, limit: (np.abs(x) > limit) * 1.0),
    {"jax": "", "tinygrad": ""},
    **tried("limit", 0.5, wide=2.0),
)
SOFTSHRINK = activation(
    "softshrink",
    Pieces(lambda x, limit: x - np.clip(x, -limit, limit), lambda x, limit: (np.abs(x) > limit) * 1.0),
    {"jax": "", "tinygrad": ""},
    **tried("limit", 0.5, wide=2.0),
)
TANHSHRINK = activation(
    "tanhshrink",
    Curve(lambda x: x - np.tanh(x), lambda x: np.tanh(x) ** 2, finite, one),
    {"jax": "", "tinygrad": ""},
)
THRESHOLD = activation(
    "threshold",
    Pieces(lambda x, limit, value: np.where(x <= limit, value, x), lambda x, limit, value: (x > limit) * 1.0),
    {"jax": "", "paddle": "F.thresholded_relu", "tinygrad": ""},
    attributes={"limit": 1.0, "value": -2.0},
)
