"""The arguments of a call."""

import re

from changes.triage.source import LONGEST_STATEMENT, Source, Span

_MARK = re.compile(r"[()\[\]{},;]")


def arguments(source: Source, opening: int) -> list[Span]:
    """Of the bracket at `opening`. There is always one, which may be blank."""
    found, start, depth = [], opening + 1, 0
    for mark in _MARK.finditer(source.code, opening, opening + LONGEST_STATEMENT):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth == 0 or (depth == 1 and mark[0] == ","):
            found.append(Span(start, mark.start()))
            start = mark.end()
        if depth == 0:
            return found
    return [*found, Span(start, start)]


def expression_end(source: Source, start: int, limit: int) -> int:
    depth = 0
    for mark in _MARK.finditer(source.code, start, limit):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth < 0 or (depth == 0 and mark[0] in ",;"):
            return mark.start()
    return limit
