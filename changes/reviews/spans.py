"""Following some lines of a file from one commit to another."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from changes.git import Git, text

_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Span(NamedTuple):
    """Lines, counted from 1, with both ends. One that ends before it starts is the gap before `first`."""

    first: int
    last: int

    def meets(self, other: "Span") -> bool:
        """A gap meets only a span that has lines on both sides of it."""
        return self.first <= other.last and other.first <= self.last


class Hunk(NamedTuple):
    old: Span
    new: Span


def hunks_between(git: Git, old: str, new: str) -> list[Hunk]:
    """Each is `COMMIT:PATH`. Raises GitError where either is missing."""
    patch = git("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--unified=0",
                "--inter-hunk-context=0", "--histogram", old, new, "--")  # fmt: skip
    return [Hunk(_span(*numbers[:2]), _span(*numbers[2:])) for numbers in _HUNK.findall(text(patch))]


def _span(start: str, count: str) -> Span:
    first = int(start) + (count == "0")
    return Span(first, first + int(count or 1) - 1)


def carried(span: Span, hunks: Iterable[Hunk]) -> Span | None:
    """Where the lines stand afterwards, with whatever took the place of some. None if all were deleted."""
    first, last = span
    for old, new in hunks:
        if old.last < span.first:
            first = span.first + new.last - old.last
        elif old.first <= span.first:
            first = new.first
        if old.last < span.last:
            last = span.last + new.last - old.last
        elif old.first <= span.last:
            last = new.last
    return Span(first, last) if first <= last else None
