"""The gradient of an operand that was broadcast."""

import numpy as np

from opcheck.bound import Close
from opcheck.dtypes import Array, Shape


def unbroadcast(terms: Array, sizes: Array, shape: Shape, depth: int = 1) -> Close:
    """Sum `terms` down to `shape`. `sizes` is S for each term, itself from sums of `depth` terms."""
    padded = (1,) * (terms.ndim - len(shape)) + shape
    axes = tuple(axis for axis, size in enumerate(padded) if size == 1)
    value, scale = (np.asarray(each.sum(axes)).reshape(shape) for each in (terms, sizes))
    return Close(value, scale, max(depth, terms.size // max(value.size, 1)))
