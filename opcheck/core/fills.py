"""What an input holds. A fill returns a flat array, which is then rounded to the input's type."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from opcheck.core.dtypes import BOOL, F32, INTEGERS, Array, ElementType
from opcheck.core.stream import Stream

# Room for the longest row's sum between a term and the limit of the arithmetic.
HEADROOM = 2.0**30
# Where activations bend, and where rounding and comparisons tie.
LANDMARKS = (-3, -2, -1, -0.5, 0, 0, 0, 0.5, 1, 1, 2, 3, 6)
# Odd, even and fractional on either side of 1, as powers and remainders tell them apart.
SPECIAL_FLOATS = (0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 0.5, 0.375, -2.5, math.inf, -math.inf, math.nan)
SPECIAL_INTEGERS = (0, 1, -1, 2, -2, 3, -3, 7, -7, 11, 100)
SPECIALS = len(SPECIAL_FLOATS)


@dataclass(frozen=True)
class Blank:
    """An input to fill. `dtype` is the type under test, which for a cast is not how the input is `stored`.

    `degree` is the highest power of an element that a kernel has to hold, or 0 if it does no arithmetic.
    `position` is the input's place among the op's.
    """

    stream: Stream
    count: int
    dtype: ElementType
    stored: ElementType
    degree: int
    position: int = 0

    def bell(self) -> Array:
        return self.stream.bell(self.count)


Fill = Callable[[Blank], Array]


def ordinary(blank: Blank) -> Array:
    # Off centre, so that forgetting a mean shows.
    return blank.bell() + 0.25


def ones(blank: Blank) -> Array:
    return np.ones(blank.count)


def zeros(blank: Blank) -> Array:
    return np.zeros(blank.count)


def constant(value: float) -> Fill:
    return lambda blank: np.full(blank.count, min(float(value), blank.stored.largest / 4))


def between(low: float, high: float) -> Fill:
    return lambda blank: low + blank.stream.uniform(blank.count) * (high - low)


def off_zero(blank: Blank) -> Array:
    """Of either sign, and fit to divide by."""
    values = blank.bell()
    return np.asarray(values + np.copysign(0.25, values))


def hundreds(blank: Blank) -> Array:
    """Among ordinary values, some whose exponentials are far past the range of float32, either way."""
    values = blank.bell()
    return np.where(np.abs(values) < 0.5, 3 * values, (values + np.sign(values) / 2) * 110)


def zeros_and_ties(blank: Blank) -> Array:
    """Half are ordinary, and half are a few round numbers."""
    picks = (blank.stream.bits(blank.count) % np.uint64(2 * len(LANDMARKS))).astype(np.int64)
    return np.where(picks < len(LANDMARKS), np.take(LANDMARKS, picks, mode="clip"), ordinary(blank))


def specials(blank: Blank) -> Array:
    """In a square of `SPECIALS` rows, two inputs in a row hold every pair of the type's special values."""
    values = np.array(SPECIAL_FLOATS)
    if blank.stored in INTEGERS:
        limits = np.iinfo(blank.stored.numpy)
        values = np.array([*SPECIAL_INTEGERS, limits.min, limits.min + 1, limits.max])
    return np.asarray(values[np.arange(blank.count) // SPECIALS ** (blank.position % 2) % SPECIALS])


def awkward(blank: Blank) -> Array:
    """Seven values, which meet other ones in each further input."""
    values = np.array([np.nan, np.inf, -np.inf, 0, 1, -1.5, 0.375])
    return np.resize(np.roll(values, 3 * blank.position), blank.count)


def periodic(fill: Fill, period: int) -> Fill:
    return lambda blank: np.resize(fill(replace(blank, count=period)), blank.count)


def probabilities(blank: Blank) -> Array:
    return blank.stream.uniform(blank.count) * 0.98 + 0.01


def few_values(blank: Blank) -> Array:
    """Five values one ULP apart, so that two inputs are often equal and often nearly so."""
    steps: Array = np.floor(blank.stream.uniform(blank.count) * 5)
    return steps % 2 if blank.stored is BOOL else 1 + steps * blank.dtype.eps


def large_mean(blank: Blank) -> Array:
    """A spread that the type resolves well, and that E[x²] − E[x]² loses: 100 ± 0.006 in float32."""
    return 100 * (1 + blank.bell() * math.ldexp(1, round(0.6 * math.log2(blank.dtype.eps))))


def small_variance(blank: Blank) -> Array:
    """A variance near a norm's eps."""
    return blank.bell() * 2.0**-9


def heavy_tail(blank: Blank) -> Array:
    """In a long sum, one ordinary term is smaller than the bound. This last one is not."""
    values = ordinary(blank)
    values[-1:] = 100
    return values


def huge(blank: Blank) -> Array:
    limit = min(blank.dtype.largest, blank.stored.largest)
    if not blank.degree:
        return (blank.stream.uniform(blank.count) - 0.5) * 2.0 * limit
    return blank.bell() * min(limit / 16, _root(blank.dtype.arithmetic.largest / HEADROOM, blank.degree))


def tiny(blank: Blank) -> Array:
    """Small, and never subnormal."""
    limit = max(blank.dtype.smallest_normal, blank.stored.smallest_normal) * 16
    floor = _root(blank.dtype.arithmetic.smallest_normal * HEADROOM, blank.degree) if blank.degree else 0
    values = blank.bell()
    return np.asarray((values + np.sign(values)) * max(limit, floor))


def subnormal(blank: Blank) -> Array:
    return blank.bell() * (max(blank.dtype.smallest_normal, blank.stored.smallest_normal) / 4)


def signed_zeros(blank: Blank) -> Array:
    values = blank.bell()
    return np.where(np.abs(values) < 1, np.copysign(0.0, values), values)


def infinities(blank: Blank) -> Array:
    return _plant(blank, ordinary(blank), np.array([np.inf, -np.inf, -np.inf]))


def nans(blank: Blank) -> Array:
    """Quiet, all ones, and the smallest payload: rounding or truncating the last two leaves no NaN."""
    word = np.dtype(f"u{blank.stored.numpy.itemsize}")
    quiet, infinity = np.array([np.nan, np.inf]).astype(blank.stored.numpy).view(word).tolist()
    patterns = np.array([quiet, np.iinfo(word).max, infinity + 1], word)
    return _plant(blank, ordinary(blank).astype(blank.stored.numpy), patterns.view(blank.stored.numpy))


def ties(blank: Blank) -> Array:
    """Values at and beside the midpoints of the type, or, if stored in it, values whose sums fall there."""
    values = blank.bell()
    if blank.stored.eps >= blank.dtype.eps:
        return 1 + blank.stream.uniform(blank.count)
    values = blank.dtype.round(values)
    midpoints = values + np.copysign(blank.dtype.ulp(values) / 2, values)
    # No finer than float32, through which a cast to 16 bits may pass.
    step = (F32 if blank.dtype.is_16_bit else blank.stored).ulp(midpoints)
    return np.asarray(midpoints + step * np.resize([0, 0, 1, -1], blank.count))


def all_patterns(blank: Blank) -> Array:
    return np.arange(blank.count).astype(f"u{blank.stored.numpy.itemsize}").view(blank.stored.numpy)


def extremes(blank: Blank) -> Array:
    """Integers from the type's whole range, with both its ends. Few of an int64's fit a float64."""
    limits = np.iinfo(blank.stored.numpy)
    values = blank.stream.bits(blank.count).astype(blank.stored.numpy)
    return _plant(blank, values, np.array([limits.min, limits.max, limits.max - 1], blank.stored.numpy))


def below(limit: int) -> Fill:
    """Integers from 0 up to `limit`, as indices and labels are."""
    return lambda blank: (blank.stream.uniform(blank.count) * limit).astype(np.int64)


def _root(value: float, degree: int) -> float:
    return math.ldexp(1, int(math.log2(value)) // degree)


def _plant(blank: Blank, values: Array, specials: Array) -> Array:
    """Two places that every input shares and one of its own, so that some rows stay clean."""
    if blank.count:
        values[[0, blank.count - 1, blank.stream.key % blank.count]] = specials
    return values
