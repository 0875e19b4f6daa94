"""Products and running products, of factors that keep them in range in any order."""

import math

import numpy as np

from opcheck.core.dtypes import widen
from opcheck.core.fills import Blank, Fill
from opcheck.ops.declare import BOOL, COMPLEXES, UINT8, Array, Close, Exact, Setup, change, fills
from opcheck.ops.reduction.accumulated import NUMBERS, accumulated
from opcheck.ops.reduction.axes import Rows
from opcheck.ops.reduction.rowwise import NO_SCALAR, reduction, scan
from opcheck.ops.reduction.scans import from_the_end

# A longer product's bound is too wide to tell much.
LENGTHS = range(2**17 + 1)
# So many ordinary values can be multiplied without leaving the range of float32.
SHORT = 40


def factors(blank: Blank) -> Array:
    """Of either sign and near 1. Integers are odd, since even ones would wrap around to 0."""
    values, bits = blank.bell(), blank.stream.bits(blank.count)
    if blank.stored is BOOL:
        return np.asarray(bits % np.uint64(32) > 0)
    if blank.stored.is_integer:
        odd = 2 * np.floor(values * 1.5).astype(np.int64) + 1
        return np.abs(odd) if blank.stored is UINT8 else odd
    count = max(blank.count, 1)
    sizes = 1 + values * min(0.2, 1 / math.sqrt(count), 64 / count)
    if blank.stored in COMPLEXES:
        sizes *= math.sqrt(0.5)
    return np.where(bits % np.uint64(2) > 0, sizes, -sizes)


def _with_zeros(*places: int) -> Fill:
    return lambda blank: factors(blank) * ~np.isin(np.arange(blank.count), places)


ZEROS = {"one-zero": _with_zeros(2), "two-zeros": _with_zeros(2, 4), "first-is-zero": _with_zeros(0)}
VARIANTS = {name: change(values=fill) for name, fill in ZEROS.items()}


def stays_in_range(setup: Setup) -> bool:
    ordinary = (fills.ordinary, fills.nans, fills.infinities, fills.signed_zeros, fills.zeros_and_ties)
    if setup.values in ordinary:
        return Rows.of(setup).length <= SHORT
    return setup.values in (factors, fills.ones, fills.extremes, *ZEROS.values())


def _product(value: Array, length: int) -> Close | Exact:
    # Each factor adds a rounding of the whole, where in a sum it adds one of a part.
    return accumulated(value, np.abs(widen(value)) * math.sqrt(length), length)


def cumprod_gradient(upstream: Array, x: Array) -> Close:
    def gradient(upstream: Array, x: Array) -> Array:
        # With 1 in place of the first zero, the running products are the slopes with respect to that zero.
        first_zero = (x == 0) & ((x == 0).cumsum(1) == 1)
        before, at = (from_the_end(upstream * each.cumprod(1)) for each in (x, x + first_zero))
        return np.asarray(np.where(first_zero, at, before / np.where(x == 0, 1, x)))

    length = x.shape[1]
    return Close(
        gradient(upstream, x.conj()), gradient(np.abs(upstream), np.abs(x)) * math.sqrt(length), length
    )


def prod_gradient(upstream: Array, x: Array) -> Close:
    return cumprod_gradient(upstream * (np.arange(x.shape[1]) == x.shape[1] - 1), x)


PROD = reduction(
    "prod",
    lambda x: _product(x.prod(1, keepdims=True), x.shape[1]),
    prod_gradient,
    lengths=LENGTHS,
    accepts=stays_in_range,
    values=factors,
    variants=VARIANTS,
    dtypes=NUMBERS,
    bindings={
        "jax": "jnp.prod(x, axis, keepdims=keepdim)",
        "paddle": "paddle.prod",
        "tinygrad": "x.prod",
        "torch": "torch.prod(x) if axis is None and not keepdim "
        "else supported_if(isinstance(axis, int), 'it takes one axis') and torch.prod(x, axis, keepdim)",
    },
)
CUMPROD = scan(
    "cumprod",
    lambda x: _product(x.cumprod(1), x.shape[1]),
    cumprod_gradient,
    lengths=LENGTHS,
    # A gradient that is right at zeros may take far more than linear time, as Paddle's does.
    accepts=lambda setup: (
        stays_in_range(setup) and not (setup.backward and max(setup.shape, default=0) > 257)
    ),
    values=factors,
    variants=VARIANTS,
    dtypes=NUMBERS,
    bindings={
        "jax": f"{NO_SCALAR} and jnp.cumprod(x, axis)",
        "paddle": "paddle.cumprod(x, axis if x.ndim else 0)",
        "tinygrad": "x.cumprod",
        "torch": "torch.cumprod",
    },
)
