"""Inputs that say which elements an op reads or writes."""

from enum import Enum, auto

import numpy as np

from opcheck.core.fills import Blank, Fill
from opcheck.ops.declare import INT32, INT64, Array, Input, Setup, Shape, change, fills
from opcheck.ops.indexing.moving import has_axes, resized


class Repeats(Enum):
    """How often an index may come. With two writers to a place, both possible results can be listed."""

    ANY = auto()
    NEVER = auto()
    TWICE = auto()


LAST_AXIS = change(attributes={"dim": -1})
MIDDLE_AXIS = change(shape=(3, 5, 4), attributes={"dim": 1})
SHORTER_INDEX = change(hints={"shorter": True})
MORE_INDICES = change(hints={"per_place": 2})
INT32_INDEX = change(types={"index": INT32})
NO_INDICES = change(hints={"count": 0})
NEGATIVE = change(hints={"negative": True})
WRITTEN_TWICE = change(hints={"repeats": Repeats.TWICE})


def index_fill(setup: Setup, limit: int, repeats: Repeats, shape: Shape = (-1,), axis: int = 0) -> Fill:
    """Indices under `limit`, which repeat along `axis` of `shape` only as allowed."""
    repeats = setup.hints.get("repeats", repeats)

    def fill(blank: Blank) -> Array:
        index = fills.below(limit)(blank).reshape(shape)
        if repeats is not Repeats.ANY and blank.count:
            lanes = resized(index.shape, axis, limit)
            shuffled = blank.stream.bits(int(np.prod(lanes))).reshape(lanes).argsort(axis)
            index = shuffled.take(np.arange(index.shape[axis]) // (1 + (repeats is Repeats.TWICE)), axis)
        from_the_end = np.arange(blank.count) % 2 == 0 if setup.hints.get("negative") else False
        return np.asarray(index.ravel() - limit * from_the_end)

    return fill


def index_count(setup: Setup, limit: int, repeats: Repeats) -> int:
    """Indices that may not repeat are few enough to leave some places alone."""
    most = limit * setup.hints.get("per_place", 1) if repeats is Repeats.ANY else limit - limit // 4
    return int(min(setup.hints.get("count", most), most))


def length(setup: Setup) -> int:
    return int(setup.shape[setup.attributes["dim"]])


def has_dim(setup: Setup) -> bool:
    return has_axes(setup.shape, setup.attributes["dim"])


def index_of_elements(repeats: Repeats) -> Input:
    """Of the rank of `x`, with a place along `dim` for each element. It may be shorter on the other axes."""

    def shape(setup: Setup) -> Shape:
        others = tuple(size - size // 3 for size in setup.shape) if "shorter" in setup.hints else setup.shape
        return resized(others, setup.attributes["dim"], index_count(setup, length(setup), repeats))

    def draw(setup: Setup) -> Fill:
        return index_fill(setup, length(setup), repeats, shape(setup), setup.attributes["dim"])

    return Input("index", shape, dtype=INT64, draw=draw)


def index_of_slices(repeats: Repeats) -> Input:
    """A vector of places along `dim`."""
    return Input(
        "index",
        lambda setup: (index_count(setup, length(setup), repeats),),
        dtype=INT64,
        draw=lambda setup: index_fill(setup, length(setup), repeats),
    )


def at_elements(index: Array, dim: int) -> tuple[Array, ...]:
    """The subscript that an index of elements stands for."""
    grid: list[Array] = list(np.indices(index.shape, sparse=True))
    grid[dim] = index
    return tuple(grid)
