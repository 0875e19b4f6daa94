"""The ways in which a window can lie on an axis, and cases that put each of them on each axis."""

from collections.abc import Callable, Mapping, Sequence

from opcheck.core.op import Attributes, Change
from opcheck.ops.declare import Shape, change
from opcheck.ops.layers.windows import Slide

PLANE = (6, 7, 8)
NAMES = ("kernel_size", "stride", "padding", "dilation")
# Padded on every axis, so that every type and every special value meets the padding.
BASIC = (Slide(2, 2, 1), Slide(3, 2, 1), Slide(2, 1, 1))
# Each gets the axis's size. Neighbours differ: they meet in a case, where one path must serve both.
WAYS: Mapping[str, Callable[[int], Slide]] = {
    "overlapping": lambda size: Slide(3),
    "gaps": lambda size: Slide(2, 5),
    "padded": lambda size: Slide(3, 1, 1),
    "strided-point": lambda size: Slide(1, 3),
    "whole": lambda size: Slide(size),
    "tiled": lambda size: Slide(3, 3),
}
DILATED = {**WAYS, "dilated": lambda size: Slide(3, 2, 1, 2)}

Describe = Callable[[Sequence[Slide]], Change]


def arguments(axes: Sequence[Slide], names: Sequence[str] = NAMES) -> Attributes:
    columns = dict(zip(NAMES, zip(*axes, strict=True), strict=True))
    return {name: columns[name] for name in names}


def mixed(ways: Mapping[str, Callable[[int], Slide]], plane: Shape) -> dict[str, list[Slide]]:
    """As many cases as there are ways, with another way on each axis."""
    names = list(ways) * 2
    rows = [names[first : first + len(plane)] for first in range(len(ways))]
    return {
        "-by-".join(row): [ways[name](size) for name, size in zip(row, plane, strict=True)] for row in rows
    }


def uniform(ways: Mapping[str, Callable[[int], Slide]], plane: Shape) -> dict[str, list[Slide]]:
    """The same way on every axis."""
    return {name: [way(size) for size in plane] for name, way in ways.items()}


def window_variants(
    ways: Mapping[str, Callable[[int], Slide]], plane: Shape, describe: Describe, common: Sequence[str]
) -> tuple[dict[str, Change], dict[str, Change]]:
    """Those of the quick tier, and the rare ones. Images have fast paths for the `common` ways."""
    same = uniform(ways, plane)
    quick = mixed(ways, plane) | {name: same[name] for name in common if len(plane) == 2}
    rare = {name: axes for name, axes in same.items() if name not in quick}
    return (
        {name: describe(axes) for name, axes in quick.items()},
        {name: describe(axes) for name, axes in rare.items()},
    )


def with_arguments(names: Sequence[str], **others: object) -> Describe:
    return lambda axes: change(attributes={**arguments(axes, names), **others})


def as_planes(rank: int) -> Callable[[int, int], Shape]:
    """Lays out rows of some width as a batch of two channels."""
    return lambda rows, width: (rows, 2, width) if rank == 1 else (1, 2, *(2, rows, width)[-rank:])
