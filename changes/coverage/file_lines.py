"""A file's measured lines, at four bytes each. A report has millions, and a dict would take seventy."""

import heapq
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from typing import Self

_SORTED_AT_ONCE = 1 << 16


class FileLines(Mapping[int, bool]):
    """Whether each ran. A file comes once for each test or object file, and its line ran if it did in any."""

    __slots__ = ("_marks", "_tidy")

    def __init__(self) -> None:
        self._marks = array("I")  # twice the line's number, and one more where it ran
        self._tidy = 0

    @classmethod
    def merged(cls, several: Iterable[Mapping[int, bool]]) -> Self:
        merged = cls()
        for lines in several:
            if isinstance(lines, FileLines):
                merged._marks.extend(lines._marks)
            else:
                merged._marks.extend(2 * line + ran for line, ran in lines.items())
        return merged

    def add(self, line: int, ran: bool) -> None:
        self._marks.append(2 * line + ran)

    def count_between(self, first: int, last: int | None) -> int:
        return len(self._places(first, last))

    def between(self, first: int, last: int | None) -> dict[int, bool]:
        """Without `last`, to the end."""
        places = self._places(first, last)
        return {mark >> 1: bool(mark & 1) for mark in self._sorted[places.start : places.stop]}

    def __getitem__(self, line: int) -> bool:
        return self.between(line, line)[line]

    def __iter__(self) -> Iterator[int]:
        return (mark >> 1 for mark in self._sorted)

    def __len__(self) -> int:
        return len(self._sorted)

    def __bool__(self) -> bool:
        return bool(self._marks)

    def _places(self, first: int, last: int | None) -> range:
        marks = self._sorted
        return range(
            bisect_left(marks, 2 * first), len(marks) if last is None else bisect_left(marks, 2 * last + 2)
        )

    @property
    def _sorted(self) -> "array[int]":
        """With each line once."""
        if self._tidy != len(self._marks):
            starts = range(0, len(self._marks), _SORTED_AT_ONCE)
            runs = [array("I", sorted(set(self._marks[at : at + _SORTED_AT_ONCE]))) for at in starts]
            marks = self._marks = array("I")
            for mark in heapq.merge(*runs):
                if marks and marks[-1] >> 1 == mark >> 1:
                    marks.pop()
                marks.append(mark)
            self._tidy = len(marks)
        return self._marks
