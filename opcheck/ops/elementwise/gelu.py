"""`gelu` and `silu`. Each is x · P(x), where P rises from 0 to 1."""

import inspect
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from opcheck.gpu.activations import Activation
from opcheck.ops.declare import Array, Close, Input, Op, Trait, change, fills
from opcheck.ops.sizes import MODEL_INNER, model

if TYPE_CHECKING:
    from opcheck.targets.tinygrad import supported_if

# A logistic function below float32's normal numbers may be flushed before it is multiplied.
FLUSHED = 2.0**-100
CUBIC = 0.044715
# Past this, the tanh of the approximation is ±1 in any type.
SATURATED = 8
TANH = {"approximate": "tanh"}


class Curve(NamedTuple):
    """A function and its slope, each with its S."""

    value: Array
    scale: Array
    slope: Array
    slope_scale: Array


def logistic(x: Array) -> Curve:
    value = 1 / (1 + np.exp(-x))
    # The error of exp grows with its argument, and the slope is taken as σ · (1 − σ).
    scale = np.nan_to_num(value * (1 + np.maximum(-x, 0))) + FLUSHED
    return Curve(value, scale, value / (1 + np.exp(x)), scale)


def normal(x: Array, approximate: str) -> Curve:
    """Kernels add 1 to an erf or a tanh, so S is 1 however small the sum is."""
    if approximate == "tanh":
        gain = math.sqrt(2 / math.pi)
        inner, steepness = logistic(2 * gain * (x + CUBIC * x**3)), gain * (1 + 3 * CUBIC * x * x)
        return Curve(
            inner.value, np.ones_like(x), 2 * steepness * inner.slope, steepness * (np.abs(x) < SATURATED)
        )
    from scipy.special import ndtr

    density = np.exp(-x * x / 2) / math.sqrt(2 * math.pi)
    return Curve(ndtr(x), np.ones_like(x), density, density * (1 + x * x))


def self_gated(x: Array, share: Curve) -> Curve:
    """x times that share of it, with its limit at −inf."""
    value, size = np.where(x == -np.inf, 0, x * share.value), np.abs(x)
    return Curve(
        value, size * share.scale, share.value + x * share.slope, share.scale + size * share.slope_scale
    )


def activation(x: Array, share: Curve, factor: Array | float = 1.0) -> Close:
    """At −inf, the limit and the formula's NaN are both common."""
    curve = self_gated(x, share)
    value, formula = np.asarray(curve.value * factor), np.asarray(x * share.value * factor)
    return Close(value, curve.scale * np.abs(factor), also=formula)


def pulled(upstream: Array, curve: Curve) -> Close:
    return Close(np.asarray(upstream * curve.slope), np.abs(upstream) * curve.slope_scale)


def tinygrad_gelu(x: Any, approximate: str) -> Any:
    if approximate == "tanh":
        return x.gelu()
    supported_if(inspect.signature(x.gelu).parameters, "gelu is the tanh approximation")
    return x.gelu(approximate)


GELU = Op(
    "gelu",
    inputs=(Input("x"),),
    forward=lambda x, approximate: {"out": activation(x, normal(x, approximate))},
    backward=lambda upstream, x, approximate: {"x": pulled(upstream, self_gated(x, normal(x, approximate)))},
    traits=Trait.READS_VALUES | Trait.UNARY,
    degree=3,
    attributes={"approximate": "none"},
    main_variants={"tanh": change(attributes=TANH)},
    variants={
        "tanh-of-infinities": change(attributes=TANH, values=fills.infinities),
        "tanh-of-hundreds": change(attributes=TANH, values=fills.hundreds),
    },
    accepts=lambda setup: not (setup.backward and setup.values is fills.infinities),
    bindings={
        "jax": "jax.nn.gelu(x, approximate == 'tanh')",
        "paddle": "F.gelu(x, approximate == 'tanh')",
        "tinygrad": tinygrad_gelu,
        "torch": "F.gelu(x, approximate=approximate)",
    },
    kernels=Activation(),
    model=(*MODEL_INNER, model((4099, 3072), suffix="+tanh", variant=change(attributes=TANH))),
)
SILU = Op(
    "silu",
    inputs=(Input("x"),),
    forward=lambda x: {"out": activation(x, logistic(x))},
    backward=lambda upstream, x: {"x": pulled(upstream, self_gated(x, logistic(x)))},
    traits=Trait.READS_VALUES | Trait.UNARY,
    degree=1,
    bindings={"jax": "jax.nn.silu", "paddle": "F.silu", "tinygrad": "x.silu", "torch": "F.silu"},
    kernels=Activation(),
    model=MODEL_INNER,
)
