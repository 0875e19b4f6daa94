"""Counter-based random numbers: element i is SplitMix64 of (key, i).

Only integer arithmetic and single IEEE operations are used, so any NumPy version, and any device, gets the
same bits, and any part of a tensor can be made without the rest.
"""

import hashlib
import math
from dataclasses import dataclass

import numpy as np

from opcheck.core.dtypes import Array

GOLDEN = 0x9E3779B97F4A7C15


@dataclass(frozen=True)
class Stream:
    key: int

    @classmethod
    def named(cls, name: str) -> "Stream":
        return cls(int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), "little"))

    def bits(self, count: int) -> Array:
        state = np.arange(1, count + 1, dtype=np.uint64)
        state *= np.uint64(GOLDEN)
        state += np.uint64(self.key)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            state ^= state >> np.uint64(shift)
            state *= np.uint64(factor)
        state ^= state >> np.uint64(31)
        return state

    def uniform(self, count: int) -> Array:
        """In [0, 1)."""
        return (self.bits(count) >> np.uint64(11)) * 2.0**-53

    def bell(self, count: int) -> Array:
        """Mean 0, variance 1, within ±3.47: four uniforms summed, as libraries differ in `log` and `cos`."""
        bits = self.bits(count)
        quarters = bits.view(np.uint16)
        total = quarters[0::4].astype(np.float64) + quarters[1::4] + quarters[2::4] + quarters[3::4]
        # On a lattice, the rounding errors of a long sum would not be independent.
        total += (bits * np.uint64(GOLDEN) >> np.uint64(32)) * 2.0**-32
        return (total - (2 * 0xFFFF + 0.5)) * (math.sqrt(3) / 0x10000)
