"""`pow`. Integer operands are cut down until every power fits their type."""

from dataclasses import replace

import numpy as np

from opcheck.ops.declare import Array, Close, Exact, Setup, fills
from opcheck.ops.elementwise.binary import binary, pairwise
from opcheck.ops.elementwise.unary import finite, real


def highest(itemsize: int) -> int:
    return 3 if itemsize == 1 else 7


def base(x: Array) -> Array:
    if x.dtype.kind not in "iu":
        return x
    return np.asarray(np.fmod(x, int(np.iinfo(x.dtype).max ** (1 / highest(x.itemsize)) - 1e-6) + 1))


def exponent(y: Array) -> Array:
    return np.asarray(y % (highest(y.itemsize) + 1)) if y.dtype.kind in "iu" else y


def power(x: Array, y: Array) -> Close | Exact:
    if x.dtype.kind == y.dtype.kind == "i":
        return Exact(np.asarray(x**y))
    value = np.asarray(np.float_power(x, y))
    # To the power of one half it may be a square root, which is NaN at −∞.
    root = np.where(y == 0.5, np.sqrt(real(x)), value)
    return Close(value, np.abs(value) * (1 + amplified(x, y)), also=root)


def amplified(x: Array, y: Array) -> Array:
    """exp(y · log x) multiplies the errors of x and of the logarithm by y."""
    return finite(y) + finite(y * np.log(np.abs(real(x))))


def slope_in_base(x: Array, y: Array) -> Array:
    return np.where(y == 0, 0, y * np.float_power(x, y - 1))


def slope_in_exponent(x: Array, y: Array) -> Array:
    return np.where((x == 0) & (y > 0), 0, np.float_power(x, y) * np.log(x))


def to_highest_power(setup: Setup) -> Setup:
    """Integer results are then past 2²⁴ or 2⁵³, where a detour through floats loses their last digits."""
    whole = highest(setup.dtype.numpy.itemsize)
    return replace(
        setup, scalars={"y": whole}, values=fills.extremes if setup.dtype.is_integer else setup.values
    )


POW = binary(
    "pow",
    power,
    pairwise("pow", "**", jax="jnp.power"),
    (slope_in_base, slope_in_exponent),
    lambda x, y: finite(np.float_power(x, y)),
    within=(base, exponent),
    values=fills.between(0.25, 3),
    main_variants={"whole-power": to_highest_power},
)
