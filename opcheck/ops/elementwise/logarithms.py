"""Logarithms, roots, and powers with a fixed base or exponent."""

import math

import numpy as np

from opcheck.ops.declare import fills
from opcheck.ops.elementwise.unary import (
    POSITIVE,
    WITH_COMPLEX,
    Curve,
    calls,
    one_but_near_zero,
    unary,
)

LOG = unary("log", Curve(np.log, np.reciprocal), values=POSITIVE, dtypes=WITH_COMPLEX)
LOG2 = unary("log2", Curve(np.log2, lambda x: 1 / (x * math.log(2))), values=POSITIVE)
LOG10 = unary("log10", Curve(np.log10, lambda x: 1 / (x * math.log(10))), values=POSITIVE)
LOG1P = unary(
    "log1p",
    Curve(np.log1p, lambda x: 1 / (1 + x), one_but_near_zero),
    calls("log1p", tinygrad=""),
    values=fills.between(-0.75, 3),
)
EXP2 = unary("exp2", Curve(np.exp2, lambda x: np.exp2(x) * math.log(2)), calls("exp2", paddle=""))
SQRT = unary("sqrt", Curve(np.sqrt, lambda x: 0.5 / np.sqrt(x)), values=POSITIVE, dtypes=WITH_COMPLEX)
RSQRT = unary(
    "rsqrt",
    Curve(lambda x: 1 / np.sqrt(x), lambda x: -0.5 / np.sqrt(x) / x),
    calls("rsqrt", jax="lax.rsqrt"),
    values=POSITIVE,
)
RECIPROCAL = unary(
    "reciprocal", Curve(np.reciprocal, lambda x: -1 / x / x), values=fills.off_zero, dtypes=WITH_COMPLEX
)
