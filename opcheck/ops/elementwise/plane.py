"""Smooth functions of two floats, and `copysign`."""

import numpy as np

from opcheck.ops.declare import FLOATS, Array, Close, Exact, fills
from opcheck.ops.elementwise.binary import binary, pairwise
from opcheck.ops.elementwise.unary import finite


def relative(value: Array) -> Close:
    return Close(np.asarray(value), np.abs(value))


def logaddexp(x: Array, y: Array) -> Close:
    return Close(np.asarray(np.logaddexp(x, y)), 1 + finite(np.maximum(x, y)))


def share(x: Array, y: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(y - x)))


def over_radius(top: Array, x: Array, y: Array, power: int) -> Array:
    """Beside the origin there is no slope to speak of."""
    radius = np.hypot(x, y)
    return np.where(radius < 2.0**-1000, np.nan, top / radius / radius ** (power - 1))


def copysign(x: Array, y: Array) -> Exact:
    # The sign of a NaN does not survive every conversion.
    value = np.asarray(np.copysign(x, y))
    return Exact(value, also=np.where(np.isnan(y), -value, value))


ATAN2 = binary(
    "atan2",
    lambda x, y: relative(np.arctan2(x, y)),
    pairwise("atan2", jax="jnp.arctan2", tinygrad=""),
    (lambda x, y: over_radius(y, x, y, 2), lambda x, y: over_radius(-x, x, y, 2)),
    values=fills.off_zero,
    dtypes=FLOATS,
)
HYPOT = binary(
    "hypot",
    lambda x, y: relative(np.hypot(x, y)),
    pairwise("hypot", tinygrad=""),
    (lambda x, y: over_radius(x, x, y, 1), lambda x, y: over_radius(y, x, y, 1)),
    dtypes=FLOATS,
)
LOGADDEXP = binary(
    "logaddexp",
    logaddexp,
    pairwise("logaddexp"),
    (share, lambda x, y: share(y, x)),
    lambda x, y: 1 + finite(np.maximum(x, y)),
    dtypes=FLOATS,
)
COPYSIGN = binary(
    "copysign",
    copysign,
    pairwise("copysign"),
    (lambda x, y: np.sign(x) * np.copysign(1, y), lambda x, y: 0 * y),
    dtypes=FLOATS,
)
