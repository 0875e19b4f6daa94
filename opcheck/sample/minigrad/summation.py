"""Every sum in the framework goes through `add_up`."""

import math
from collections.abc import Sequence

import numpy as np

from .rounding import Array


def add_up(rows: Array) -> Array:
    return np.ascontiguousarray(rows).sum(-1)


def total(terms: Array, axes: Sequence[int]) -> Array:
    """The sum over `axes`, which are kept with size 1."""
    kept = [1 if axis in axes else size for axis, size in enumerate(np.shape(terms))]
    length = math.prod(terms.shape[axis] for axis in axes)
    rows = np.moveaxis(terms, axes, range(-len(axes), 0)).reshape(math.prod(kept), length)
    return add_up(rows).reshape(kept)


def average(terms: Array, axes: Sequence[int]) -> Array:
    return total(terms, axes) / terms.dtype.type(math.prod(terms.shape[axis] for axis in axes))


def total_to(terms: Array, shape: Sequence[int]) -> Array:
    """Undo a broadcast from `shape`."""
    padded = [1] * (terms.ndim - len(shape)) + list(shape)
    return total(terms, [axis for axis, size in enumerate(padded) if size == 1]).reshape(shape)
