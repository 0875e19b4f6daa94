"""The axes that an op works along, and the kinds of case that vary them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from opcheck.core.op import Attributes, Change
from opcheck.ops.declare import F16, Array, ElementType, Setup, Shape, change

Axis = int | tuple[int, ...] | None


@dataclass(frozen=True)
class Rows:
    """A tensor of this shape as a matrix, each of whose rows runs along `axis`."""

    shape: Shape
    axis: Axis
    keepdim: bool = False

    @classmethod
    def of(cls, setup: Setup) -> "Rows":
        return cls(setup.shape, setup.attributes["axis"], setup.attributes.get("keepdim", False))

    @property
    def listed(self) -> tuple[int, ...]:
        if self.axis is None or not self.shape:
            return tuple(range(len(self.shape)))
        return (self.axis,) if isinstance(self.axis, int) else tuple(self.axis)

    @property
    def axes(self) -> tuple[int, ...]:
        return tuple(sorted({each % len(self.shape) for each in self.listed}))

    @property
    def exist(self) -> bool:
        """Whether each axis is in range, and named once."""
        rank = len(self.shape)
        return all(-rank <= each < rank for each in self.listed) and len(self.axes) == len(self.listed)

    @property
    def length(self) -> int:
        return math.prod(self.shape[at] for at in self.axes)

    @property
    def others(self) -> Shape:
        axes = self.axes
        return tuple(size for at, size in enumerate(self.shape) if at not in axes)

    @property
    def reduced(self) -> Shape:
        """The shape of a result that has one element a row."""
        axes = self.axes
        kept = tuple(1 if at in axes else size for at, size in enumerate(self.shape))
        return kept if self.keepdim else self.others

    def matrix(self, tensor: Array) -> Array:
        moved = np.moveaxis(tensor, self.axes, range(-len(self.axes), 0))
        return moved.reshape(math.prod(self.others), self.length)

    def tensor(self, matrix: Array) -> Array:
        moved = matrix.reshape((*self.others, *(self.shape[at] for at in self.axes)))
        return np.moveaxis(moved, range(-len(self.axes), 0), self.axes)


def axis_of(setup: Setup) -> Attributes:
    return {"axis": setup.attributes["axis"] if setup.shape else None}


def output(setup: Setup) -> tuple[Shape, ElementType]:
    return Rows.of(setup).reduced, setup.dtype


def is_valid(setup: Setup) -> bool:
    return Rows.of(setup).exist and setup.hints.get("only_in", setup.dtype) is setup.dtype


def _at_rank_3(**attributes: object) -> Change:
    along = change(attributes=attributes)
    return lambda setup: along(replace(setup, shape=(*(2, 3, 2)[len(setup.shape) :], *setup.shape)))


ONE_AXIS = {"first-axis": change(attributes={"axis": 0})}
MIDDLE_AXIS = {"middle-axis": _at_rank_3(axis=-2)}
ONE_COLUMN = {"one-column": change(shape=(3, 1))}
KEEPDIM = {"keepdim": change(attributes={"keepdim": True})}
RARE_KEEPDIM = {
    "first-axis-keepdim": change(attributes={"axis": 0, "keepdim": True}),
    "middle-axis-keepdim": _at_rank_3(axis=1, keepdim=True),
}
ALL_AXES = {
    "all-axes": change(attributes={"axis": None}),
    "all-axes-keepdim": change(attributes={"axis": None, "keepdim": True}),
}
# Apart, out of order, and counted from both ends.
SEVERAL_AXES = {"two-axes": _at_rank_3(axis=(-1, 0))}
RARE_SEVERAL_AXES = {
    "two-axes-keepdim": _at_rank_3(axis=(0, -1), keepdim=True),
    "leading-axes": _at_rank_3(axis=(0, 1)),
    "three-axes": _at_rank_3(axis=(1, 2, 0)),
}
# A divisor, or a sum of squares, that float16 cannot hold, though the result and its gradient fit.
COUNT_PAST_FLOAT16 = {"count-past-float16": change(shape=(1, 2**17), hints={"only_in": F16})}
