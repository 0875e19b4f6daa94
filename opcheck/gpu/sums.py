"""Sums over one axis, and the folding of any kernel's partial sums."""

from enum import IntEnum

from opcheck.gpu import grids
from opcheck.gpu.catalogue import kernel
from opcheck.gpu.program import Buffer, Program, widest_vector

# Enough that the partials of one resident block to a processor fold in a single launch.
FOLD_STEPS = 64


class Term(IntEnum):
    VALUE = 0
    MAGNITUDE = 1
    SQUARE = 2


def sum_axis(
    program: Program, x: Buffer, outer: int, length: int, inner: int, term: Term = Term.VALUE
) -> Buffer:
    """`x` of (outer, length, inner), summed over its middle axis into float64."""
    partial = x.dtype == "float64"
    down = partial or inner > 1
    vector = 1 if partial else widest_vector(inner if down else length, x)
    if down:
        grid, tiles = grids.down(length, inner, vector, FOLD_STEPS, batches=outer)
    else:
        grid, tiles = grids.along(outer, length, vector, grids.REDUCE_STEPS)
    parts = tiles.down if down else tiles.across
    partials = Buffer.new("float64", outer * parts * inner)
    program.launch(kernel("partial_sums", x.dtype, vector, down), grid, tiles, x, int(term), partials)
    return fold(program, partials, outer, inner)


def fold(program: Program, partials: Buffer, outer: int, inner: int) -> Buffer:
    """Partials of (outer, any number, inner), summed over their middle axis into float64."""
    length = partials.count // (outer * inner)
    if length == 1 and partials.dtype == "float64":
        return partials
    return sum_axis(program, partials, outer, length, inner)


def rounded(
    program: Program, sums: Buffer, dtype: str, *, first: int = 0, stride: int = 1, divisor: int = 1
) -> Buffer:
    """`sums[first::stride] / divisor`, as `dtype`."""
    out = Buffer.new(dtype, sums.count // stride)
    grid, tiles = grids.flat(out.count)
    program.launch(kernel("round_sums", dtype), grid, tiles, sums.part(first), stride, divisor, out)
    return out
