"""Division, its roundings and its remainders."""

from functools import partial

import numpy as np

from opcheck.core.dtypes import NUMBERS
from opcheck.ops.declare import COMPLEX64, Array, Close, Exact, fills
from opcheck.ops.elementwise.binary import binary, pairwise
from opcheck.ops.elementwise.unary import Formula, finite, real

# A float32 quotient this near an integer may be rounded onto it.
NEAR = 2.0**-21


def divisor(y: Array) -> Array:
    """Integers trap on 0, and on the smallest divided by −1."""
    return np.where((y == 0) | (y.astype(np.int64) == -1), 3, y) if y.dtype.kind in "iu" else y


def are_integers(x: Array, y: Array) -> bool:
    return x.dtype.kind == y.dtype.kind == "i"


def is_borderline(quotient: Array) -> Array:
    distance = np.abs(quotient - np.rint(quotient))
    return np.asarray(((distance > 0) & (distance < np.abs(quotient) * NEAR)) | (np.abs(quotient) > 1 / NEAR))


def divide(x: Array, y: Array) -> Close:
    value = np.asarray(real(x) / y)
    return Close(value, np.abs(value))


def floor_divide(x: Array, y: Array) -> Close | Exact:
    if are_integers(x, y):
        return Exact(np.asarray(x // y))
    # With an infinity, Python's result is not the floor of the quotient. Either will do.
    return Close(np.asarray(x // y), np.abs(x / y), also=np.floor(x / y), leeway=is_borderline(x / y) * 1.0)


def remainder(value: Formula, x: Array, y: Array) -> Close | Exact:
    if are_integers(x, y):
        return Exact(np.asarray(value(x, y)))
    rest = np.asarray(value(x, y))
    return Close(rest, finite(x) + np.abs(rest), leeway=np.where(is_borderline(x / y), finite(y), 0))


DIV = binary(
    "div",
    divide,
    pairwise("div", "/", jax="jnp.divide", paddle="paddle.divide"),
    (lambda x, y: 1 / y, lambda x, y: -x / y / y),
    values=fills.off_zero,
    dtypes=(*NUMBERS, COMPLEX64),
)
FLOOR_DIVIDE = binary(
    "floor_divide",
    floor_divide,
    pairwise("floor_divide", "//", tinygrad="x.__floordiv__"),
    within=(None, divisor),
    values=fills.off_zero,
)
REMAINDER = binary(
    "remainder",
    partial(remainder, np.remainder),
    pairwise("remainder", "%", tinygrad="x.mod"),
    (lambda x, y: np.where(y == 0, np.nan, 1), lambda x, y: -(x // y)),
    within=(None, divisor),
    values=fills.off_zero,
)
FMOD = binary(
    "fmod",
    partial(remainder, np.fmod),
    pairwise("fmod", paddle=""),
    (lambda x, y: np.where(y == 0, np.nan, 1), lambda x, y: -np.sign(x * y) * (np.abs(x) // np.abs(y))),
    within=(None, divisor),
    values=fills.off_zero,
)
