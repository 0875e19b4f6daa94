"""Cutting a file that is over the limit by itself."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from changes.hunks import Hunk
from changes.split.pieces import Piece
from changes.split.stack import Limits
from changes.split.syntax import block_starts

_LEAD_INS = (b"//", b"/*", b"*", b"# ", b"@", b"#if")
_SHORTEST_SHARE = 0.5
"""A better place to cut is not worth a slice shorter than this share of an even one."""


def slices(piece: Piece, limits: Limits) -> list[Piece]:
    """Cuts between definitions where it can, else between hunks. One block of added lines stays whole."""
    if piece.added < limits.added_lines or not piece.hunks:
        return [piece]
    openings = _openings(piece)
    atoms = [atom for hunk in piece.hunks for atom in _divided(hunk, openings)]
    depths = _depths(piece)
    # What closes a new file's namespaces and guards goes in first, so that each state of it is balanced.
    closing = [atoms.pop()] if len(atoms) > 1 and _closes(piece, atoms[-1]) else []
    sizes = [atom.added for atom in atoms]
    sizes[0] += sum(atom.added for atom in closing)
    costs = [_cost(depths, before, after) for before, after in pairwise(atoms)]
    runs = [
        atoms[start:stop] for start, stop in pairwise(_bounds(sizes, [0, *costs], limits.added_lines - 1))
    ]
    runs[0] += closing
    return [replace(piece, hunks=tuple(run)) for run in runs]


def _openings(piece: Piece) -> list[int]:
    """The lines at which a definition, with the comment above it, may begin or has ended."""
    source, definitions = piece.edit.new, piece.facts.around
    starts = set()
    for definition in definitions:
        start = definition.start
        while start and source[start - 1].lstrip().startswith(_LEAD_INS):
            start -= 1
        starts.add(start)
    return sorted({*starts, max((each.stop for each in definitions), default=0), *block_starts(source)})


def _divided(hunk: Hunk, openings: Sequence[int]) -> Iterator[Hunk]:
    """The first takes all the deleted lines."""
    inside = openings[bisect_right(openings, hunk.new_start) : bisect_left(openings, hunk.new_stop)]
    for start, stop in pairwise([hunk.new_start, *inside, hunk.new_stop]):
        yield Hunk(hunk.old_start if start == hunk.new_start else hunk.old_stop, hunk.old_stop, start, stop)


def _depths(piece: Piece) -> list[int]:
    """For each line, how many definitions a cut above it would go through."""
    steps = [0] * (len(piece.edit.new) + 2)
    for definition in piece.facts.around:
        steps[definition.start + 1] += 1
        steps[max(definition.stop, definition.start + 1)] -= 1
    return list(accumulate(steps))


def _cost(depths: Sequence[int], before: Hunk, after: Hunk) -> int:
    return min(depths[before.new_stop : after.new_start + 1])


def _closes(piece: Piece, last: Hunk) -> bool:
    lines = [line for line in piece.edit.new[last.new_start : last.new_stop] if not line.isspace()]
    return bool(lines) and not piece.edit.old and all(line.startswith((b"}", b"#endif")) for line in lines)


def _bounds(sizes: Sequence[int], costs: Sequence[int], most: int) -> Iterator[int]:
    """Indices that divide `sizes` into runs of about equal sums. `costs[i]` is that of a cut before `i`."""
    sums = [0, *accumulate(sizes)]
    start = 0
    while start < len(sizes):
        yield start
        if (left := sums[-1] - sums[start]) <= most:
            break
        even = left / -(-left // most)
        furthest = max(start + 1, bisect_right(sums, sums[start] + most) - 1)
        if furthest == len(sizes):
            break
        nearest = min(furthest, bisect_left(sums, sums[start] + even * _SHORTEST_SHARE))
        options = range(max(nearest, start + 1), furthest + 1)
        start = min((costs[stop], abs(sums[stop] - sums[start] - even), stop) for stop in options)[2]
    yield len(sizes)
