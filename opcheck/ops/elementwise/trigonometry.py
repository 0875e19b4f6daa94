"""Circular and hyperbolic functions, and their inverses."""

import math

import numpy as np

from opcheck.ops.declare import Setup, fills
from opcheck.ops.elementwise.unary import (
    WITH_COMPLEX,
    Curve,
    calls,
    one,
    one_but_near_zero,
    unary,
)

# A large angle must be reduced exactly: the bound grows with it for about one turn.
TURN = 8
WITHIN_ONE = fills.between(-0.95, 0.95)


def survives_widening(setup: Setup) -> bool:
    """A large integer is another angle in float32."""
    return setup.values is not fills.extremes


SIN = unary("sin", Curve(np.sin, np.cos, reach=TURN), accepts=survives_widening, dtypes=WITH_COMPLEX)
COS = unary(
    "cos",
    Curve(np.cos, lambda x: -np.sin(x), slope_size=one, reach=TURN),
    accepts=survives_widening,
    dtypes=WITH_COMPLEX,
)
TAN = unary(
    "tan",
    Curve(np.tan, lambda x: 1 + np.tan(x) ** 2, reach=2**9),
    values=fills.between(-1.375, 1.375),
    accepts=survives_widening,
)
ASIN = unary(
    "asin",
    Curve(np.arcsin, lambda x: 1 / np.sqrt(1 - x * x), one_but_near_zero),
    calls("asin", jax="jnp.arcsin"),
    values=WITHIN_ONE,
)
ACOS = unary(
    "acos",
    Curve(np.arccos, lambda x: -1 / np.sqrt(1 - x * x)),
    calls("acos", jax="jnp.arccos"),
    values=WITHIN_ONE,
)
ATAN = unary(
    "atan",
    Curve(np.arctan, lambda x: 1 / (1 + x * x), one_but_near_zero, one),
    calls("atan", jax="jnp.arctan"),
)
SINH = unary("sinh", Curve(np.sinh, np.cosh, one_but_near_zero))
COSH = unary("cosh", Curve(np.cosh, np.sinh, slope_size=one))
TANH = unary(
    "tanh", Curve(np.tanh, lambda x: 1 - np.tanh(x) ** 2, one_but_near_zero, one), dtypes=WITH_COMPLEX
)
ASINH = unary(
    "asinh",
    Curve(np.arcsinh, lambda x: 1 / np.hypot(x, 1), one_but_near_zero),
    calls("asinh", jax="jnp.arcsinh"),
)
ACOSH = unary(
    "acosh",
    Curve(np.arccosh, lambda x: 1 / np.sqrt(x - 1) / np.sqrt(x + 1)),
    calls("acosh", jax="jnp.arccosh"),
    values=fills.between(1.125, 8),
)
ATANH = unary(
    "atanh",
    Curve(np.arctanh, lambda x: 1 / (1 - x * x), one_but_near_zero),
    calls("atanh", jax="jnp.arctanh"),
    values=WITHIN_ONE,
)
DEG2RAD = unary("deg2rad", Curve(np.deg2rad, lambda x: math.pi / 180), calls("deg2rad", tinygrad=""))
RAD2DEG = unary("rad2deg", Curve(np.rad2deg, lambda x: 180 / math.pi), calls("rad2deg", tinygrad=""))
