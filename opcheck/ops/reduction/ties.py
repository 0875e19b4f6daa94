"""Among equal elements any may be picked, and they may share a gradient. Each array is a matrix of rows."""

from collections.abc import Callable

import numpy as np

from opcheck.ops.declare import INT32, INT64, Array, Close, Exact, Integers, OneOf

INDICES = (INT32, INT64)


def same(x: Array, y: Array) -> Array:
    return np.asarray((x == y) | ((x != x) & (y != y)))


def picked(values: Array) -> Exact:
    """Elements chosen by comparing, to which the two zeros are equal."""
    return Exact(values, also=np.where(values == 0, -values, values) if values.dtype.kind == "f" else None)


def indices(x: Array, example: Array, fits: Callable[[Array], Array] = lambda got: np.array(True)) -> OneOf:
    """Those of any elements that equal the example's, where the index also `fits`."""

    def nearest(got: Array) -> Integers:
        inside = got.clip(0, x.shape[1] - 1)
        equal = same(np.take_along_axis(x, inside, 1), np.take_along_axis(x, example, 1))
        return Integers(np.where(equal & fits(inside), inside, example), INDICES)

    return OneOf(Integers(example, INDICES), nearest, "Any index of an equal element is right")


def runs(x: Array) -> Array:
    """Where each run of equal neighbours starts."""
    starts = np.ones(x.shape, bool)
    starts[:, 1:] = x[:, 1:] != x[:, :-1]
    return starts


def shared(example: Close, groups: Array, low: Array, high: Array, signs: Array | float = 1.0) -> OneOf:
    """A gradient that adds up to the example's in each numbered group, and lies from `low` to `high`.

    All that holds before it is multiplied by `signs`.
    """

    def mean(values: Array) -> Array:
        sizes = np.bincount(groups.ravel())
        return np.asarray(np.bincount(groups.ravel(), values.ravel())[groups] / sizes[groups])

    def nearest(got: Array) -> Close:
        inside = np.nan_to_num(got * signs).clip(low, high)
        value = inside + mean(example.value - inside)
        return Close(value * signs, np.abs(value) + mean(example.scale), example.terms)

    signed = Close(example.value * signs, example.scale, example.terms)
    return OneOf(signed, nearest, "Equal elements may share a gradient")


def by_rank(x: Array, upstream: Array, signs: Array | float = 1.0) -> OneOf:
    """The gradient of the rows of `x` in ascending order, given theirs."""
    order = np.argsort(x, 1)
    starts = runs(np.take_along_axis(x, order, 1))
    groups = starts.cumsum().reshape(x.shape) - 1
    low, high = (
        each.reduceat(upstream.ravel(), np.flatnonzero(starts))[groups] for each in (np.minimum, np.maximum)
    )

    def unsorted(values: Array) -> Array:
        placed = np.empty_like(values)
        np.put_along_axis(placed, order, values, 1)
        return placed

    value = unsorted(upstream)
    return shared(Close(value, np.abs(value)), unsorted(groups), unsorted(low), unsorted(high), signs)


def at_rank(x: Array, upstream: Array, rank: int, signs: Array | float = 1.0) -> OneOf:
    """The gradient of the element of that rank in each row."""
    spread = np.zeros(x.shape)
    spread[:, [rank]] = upstream
    return by_rank(x, spread, signs)
