"""The oracles of a write that sums, multiplies, averages or compares all that meets in one place."""

from dataclasses import replace

import numpy as np

from opcheck.ops.declare import BOOL, COMPLEXES, Array, Close, Exact, Setup, Shape, fills
from opcheck.ops.indexing.moving import summed_at

FUNCTIONS = {"sum": np.add, "mean": np.add, "prod": np.multiply, "amax": np.maximum, "amin": np.minimum}
# A product of several of these leaves the range of its type on the way.
EXTREME = (fills.huge, fills.tiny, fills.subnormal, fills.hundreds)


class Combination:
    """The elements of `x` are terms like those written to it, unless a write leaves them out."""

    def __init__(self, x: Array, places: Array, values: Array, reduce: str, include_self: bool) -> None:
        self.shape, self.reduce = x.shape, reduce
        self.kept = np.flatnonzero(include_self | (np.bincount(places, minlength=x.size) == 0))
        self.places = np.concatenate([self.kept, places])
        self.terms = np.concatenate([x.ravel()[self.kept], values])
        self.counts = np.bincount(self.places)

    @staticmethod
    def accepts(setup: Setup, reduce: str) -> bool:
        if setup.dtype is BOOL or setup.dtype in COMPLEXES:
            return False
        if reduce == "prod":
            return setup.values not in EXTREME
        return reduce != "mean" or not setup.dtype.is_integer

    def result(self) -> Close | Exact:
        value = self._reduced(self.terms).reshape(self.shape)
        if value.dtype.kind == "i":
            return Exact(value)
        is_computed = (self.counts > 1) & (self.reduce not in ("amax", "amin"))
        scale = np.where(is_computed, self._reduced(np.abs(self.terms)), 0)
        if self.reduce == "prod":
            scale *= self.counts  # each factor adds a rounding of the whole
        return Close(value, scale.reshape(self.shape), int(self.counts.max(initial=1)))

    def gradients(self, upstream: Array, origins: Array, shape: Shape) -> tuple[Close, Close]:
        """Of `x`, and of the tensor of that `shape` from whose `origins` the values were read."""
        arriving = upstream.ravel()[self.places]
        slopes, is_tied = self._slopes()
        shares = arriving * slopes
        # A loser's 0 may be the difference of two terms as large as the gradient that arrives.
        sizes = np.abs(arriving if self.reduce in ("amax", "amin") else shares)
        roundings = self.counts[self.places] if self.reduce == "prod" else 1

        def routed(part: slice, targets: Array, shape: Shape) -> Close:
            scale = summed_at(targets, (sizes * roundings)[part], shape).value
            # Tied extremes may share the gradient in any way.
            leeway = summed_at(targets, (np.abs(arriving) * is_tied)[part], shape).value
            return replace(summed_at(targets, shares[part], shape), scale=scale, leeway=leeway)

        own = self.kept.size
        return routed(slice(own), self.kept, self.shape), routed(slice(own, None), origins, shape)

    def _slopes(self) -> tuple[Array | float, Array | bool]:
        """Of the result with respect to each term, and whether the term is one of several extremes."""
        if self.reduce == "prod":
            is_zero = self.terms == 0
            factors = np.where(is_zero, 1, self.terms)
            other_zeros = np.bincount(self.places, is_zero)[self.places] - is_zero
            return np.where(other_zeros, 0, self._reduced(factors)[self.places] / factors), False
        if self.reduce in ("amax", "amin"):
            wins = self.terms == self._reduced(self.terms)[self.places]
            winners = np.bincount(self.places, wins)[self.places]
            return wins / winners, wins & (winners > 1)
        return 1 / self.counts[self.places] if self.reduce == "mean" else 1.0, False

    def _reduced(self, terms: Array) -> Array:
        """Every place has at least one term."""
        starts = np.cumsum(self.counts) - self.counts
        total: Array = FUNCTIONS[self.reduce].reduceat(terms[self.places.argsort()], starts)
        return total / self.counts if self.reduce == "mean" else total
