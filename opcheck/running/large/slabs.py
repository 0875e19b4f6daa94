"""A range of a case's first axis, as a case of its own whose inputs are those rows of the whole."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from opcheck.core.case import Case, Operand
from opcheck.core.dtypes import Array
from opcheck.core.stream import GOLDEN, Stream


def piece(operand: Operand, start: int, count: int) -> Operand:
    """Flat elements of an operand. To skip ahead in a counter-based stream is to change its key."""
    stream = Stream((operand.blank.stream.key + start * GOLDEN) % 2**64)
    return replace(operand, shape=(count,), blank=replace(operand.blank, stream=stream, count=count))


@dataclass(frozen=True)
class Slab:
    whole: Case
    start: int
    rows: int

    @cached_property
    def case(self) -> Case:
        setup = self.whole.setup
        return replace(self.whole, setup=replace(setup, shape=(self.rows, *setup.shape[1:])))

    def operands(self) -> list[Operand]:
        """Those that do not follow the first axis, such as weights, stay whole."""
        parts = []
        for whole, own in zip(self.whole.operands(), self.case.operands(), strict=True):
            start = 0 if own.shape == whole.shape else self.start * math.prod(whole.shape[1:])
            parts.append(replace(piece(whole, start, own.blank.count), shape=own.shape))
        return parts

    def arrays(self) -> dict[str, Array]:
        return {operand.name: operand.make() for operand in self.operands()}

    def parts(self, elements: int) -> Iterator["Slab"]:
        """Of about that many elements, and at least a row."""
        starts = range(self.start, self.start + self.rows, self._rows_in(elements))
        return (self.around(start, elements) for start in starts)

    def around(self, row: int, elements: int) -> "Slab":
        """The one of those parts that holds `row` of the whole."""
        rows = self._rows_in(elements)
        start = row - (row - self.start) % rows
        return Slab(self.whole, start, min(rows, self.start + self.rows - start))

    def _rows_in(self, elements: int) -> int:
        return max(elements // math.prod(self.whole.setup.shape[1:]), 1)
