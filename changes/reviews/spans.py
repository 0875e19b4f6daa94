"""Following some lines of a file from one commit to another."""

from collections.abc import Iterable
from typing import NamedTuple

from changes.git import Git
from changes.hunks import diff_hunks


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
    return [
        Hunk(Span(each.old_start + 1, each.old_stop), Span(each.new_start + 1, each.new_stop))
        for each in diff_hunks(git, old, new, "--histogram")
    ]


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
