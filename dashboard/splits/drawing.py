"""Where the split page's two pictures put each part."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

ROW = 28
"""Pixels, like the width of the gutter in which the arcs run."""
GUTTER = 96


def direct(depends_on: Mapping[int, Sequence[int]]) -> Iterator[tuple[int, int]]:
    """Each part with those that it needs, less what follows from the rest. Earlier parts come first."""
    reach: dict[int, int] = {}
    for number, needed in depends_on.items():
        reach[number] = 0
        for other in sorted(needed, reverse=True):
            if not reach[number] >> other & 1:
                reach[number] |= reach[other] | 1 << other
                yield other, number


@dataclass(frozen=True)
class Arc:
    first: int
    then: int

    @property
    def path(self) -> str:
        """An SVG path from one row to another. The further it goes, the further out it swings."""
        top, bottom = (round((number - 0.5) * ROW) for number in (self.first, self.then))
        out = round(GUTTER * (1 - 1.25 * (self.then - self.first) / (self.then - self.first + 4)))
        return f"M{GUTTER} {top}C{out} {top} {out} {bottom} {GUTTER} {bottom}"


@dataclass(frozen=True)
class Box:
    """In percent of the map's width and height."""

    left: float = 0
    top: float = 0
    width: float = 100
    height: float = 100

    @property
    def style(self) -> str:
        return f"left:{self.left:.2f}%;top:{self.top:.2f}%;width:{self.width:.2f}%;height:{self.height:.2f}%"


def treemap(sizes: Sequence[int], box: Box | None = None) -> list[Box]:
    """A box for each size, its area in proportion. Neighbours in the list stay neighbours."""
    box = box or Box()
    if len(sizes) < 2:
        return [box] * len(sizes)
    sums = list(accumulate(sizes))
    middle = min(max(bisect_left(sums, sums[-1] / 2), 1), len(sizes) - 1)
    share = sums[middle - 1] / sums[-1]
    if box.width >= box.height:
        width = box.width * share
        first = Box(box.left, box.top, width, box.height)
        second = Box(box.left + width, box.top, box.width - width, box.height)
    else:
        height = box.height * share
        first = Box(box.left, box.top, box.width, height)
        second = Box(box.left, box.top + height, box.width, box.height - height)
    return treemap(sizes[:middle], first) + treemap(sizes[middle:], second)
