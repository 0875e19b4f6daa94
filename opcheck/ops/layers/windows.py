"""Windows over the last axes of a tensor, from which convolutions, pools and interpolation are all made."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from opcheck.ops.declare import Array, Close, Shape

OUTSIDE = -1


class Slide(NamedTuple):
    """How a window moves along one axis."""

    kernel: int
    stride: int = 1
    padding: int = 0
    dilation: int = 1

    @property
    def span(self) -> int:
        return self.dilation * (self.kernel - 1) + 1

    def count(self, size: int, ceil_mode: bool = False) -> int:
        """In ceil mode the last window may hang over the end, but may not start past the input."""
        room = size + 2 * self.padding - self.span
        if not ceil_mode:
            return room // self.stride + 1
        steps = -(-room // self.stride)
        return steps + (steps * self.stride < size + self.padding)

    def extent(self, count: int) -> int:
        """The size of the shortest axis that has so many windows."""
        return (count - 1) * self.stride + self.span - 2 * self.padding

    def taps(self, count: int) -> Array:
        """For each window, the positions that it reads."""
        starts = np.arange(count) * self.stride - self.padding
        return starts[:, None] + np.arange(self.kernel) * self.dilation


def slides(*columns: Sequence[int]) -> list[Slide]:
    """From the kernel, stride, padding and dilation of every axis."""
    return [Slide(*each) for each in zip(*columns, strict=True)]


def across(tables: Sequence[Array], combine: np.ufunc = np.multiply) -> Array:
    """From a table of windows by taps for each axis, that of all the axes together."""

    def pair(outer: Array, inner: Array) -> Array:
        both = combine(outer[:, None, :, None], inner[None, :, None, :])
        return np.asarray(both.reshape(len(outer) * len(inner), -1))

    return reduce(pair, tables)


@dataclass(frozen=True)
class Windows:
    """`table` has a row for each window: flat positions in a plane of the shape `plane`, or OUTSIDE."""

    plane: Shape
    counts: Shape
    table: Array

    @classmethod
    def of(cls, plane: Shape, taps: Sequence[Array]) -> "Windows":
        inside = across([(each >= 0) & (each < size) for each, size in zip(taps, plane, strict=True)])
        flat = across([each * math.prod(plane[axis + 1 :]) for axis, each in enumerate(taps)], np.add)
        return cls(plane, tuple(map(len, taps)), np.where(inside, flat, OUTSIDE))

    @classmethod
    def sliding(cls, plane: Shape, axes: Sequence[Slide], ceil_mode: bool = False) -> "Windows":
        pairs = zip(axes, plane, strict=True)
        return cls.of(plane, [axis.taps(axis.count(size, ceil_mode)) for axis, size in pairs])

    @classmethod
    def adaptive(cls, plane: Shape, counts: Sequence[int]) -> "Windows":
        """Equal parts of each axis, widened to whole elements."""
        taps = []
        for size, count in zip(plane, counts, strict=True):
            edges = np.arange(count + 1)[:, None] * size
            starts, ends = edges[:-1] // count, -(-edges[1:] // count)
            positions = starts + np.arange((ends - starts).max())
            taps.append(np.where(positions < ends, positions, OUTSIDE))
        return cls.of(plane, taps)

    @property
    def inside(self) -> Array:
        return np.asarray(self.table != OUTSIDE)

    def gather(self, x: Array, outside: float = 0) -> Array:
        """Each plane of `x` becomes a table of windows by taps."""
        flat = self.flat(x)
        return np.concatenate([flat, np.full((*flat.shape[:-1], 1), outside, x.dtype)], -1)[..., self.table]

    def scatter(self, terms: Array) -> Array:
        """The adjoint of `gather`: each term is added where its tap reads."""
        planes, width = terms.shape[:-2], math.prod(self.plane) + 1
        total = np.zeros((*planes, width), terms.dtype)
        places = np.arange(math.prod(planes))[:, None] * width + self.table.ravel() % width
        np.add.at(total.reshape(-1), places.ravel(), terms.ravel())
        return total[..., :-1].reshape(*planes, *self.plane)

    def flat(self, tensor: Array) -> Array:
        """With one axis in place of those that the windows move along."""
        rank = len(self.plane)
        return tensor.reshape(*tensor.shape[:-rank], math.prod(tensor.shape[-rank:]))

    def shaped(self, results: Array) -> Array:
        """One result for each window, laid out as the windows are."""
        return results.reshape(*results.shape[:-1], *self.counts)

    def weigh(self, x: Array, weights: Array, sizes: Array) -> Close:
        """A weighted sum of each window. `sizes` stand for the weights in S."""
        taps = self.gather(x)
        value, scale = (self.shaped(each.sum(-1)) for each in (taps * weights, np.abs(taps) * sizes))
        return Close(value, scale, self.table.shape[1])

    def spread(self, upstream: Array, weights: Array, sizes: Array) -> Close:
        """The gradient of `weigh`."""
        each = self.flat(upstream)[..., None]
        return Close(self.scatter(each * weights), self.scatter(np.abs(each) * sizes))
