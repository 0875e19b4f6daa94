"""Softmax of rows."""

from opcheck.core.dtypes import F32
from opcheck.gpu import grids
from opcheck.gpu.catalogue import kernel
from opcheck.gpu.program import Buffer, Program, widest_vector
from opcheck.gpu.rows import Rows


def softmax(program: Program, x: Buffer, width: int) -> Buffer:
    rows = x.count // width
    vector = widest_vector(width, x)
    out = Buffer.new(x.dtype, x.count)
    if plan := Rows("softmax", x.dtype, rows, width, vector).plan(program):
        variant = kernel(plan.candidate.kernel("softmax"), x.dtype, vector, plan.packs)
        program.launch(variant, plan.grid, x, rows, width, out, *plan.arguments)
        return out

    grid, tiles = grids.along(rows, width, vector, grids.REDUCE_STEPS)
    masses = Buffer.new("float32", rows * tiles.across * 2)
    program.launch(kernel("softmax_masses", x.dtype, vector), grid, tiles, x, masses)
    while tiles.across > 1:
        grid, tiles = grids.along(rows, tiles.across, 1, grids.REDUCE_STEPS)
        partials = masses
        masses = Buffer.new("float32", rows * tiles.across * 2)
        program.launch(kernel("merge_rows", "Mass"), grid, tiles, partials, masses)
    grid, tiles = grids.along(rows, width, vector, grids.MAP_STEPS)
    program.launch(kernel("softmax_apply", x.dtype, vector), grid, tiles, x, masses, out)
    return out


def softmax_scales(program: Program, x: Buffer, out: Buffer, width: int, negligible: float) -> Buffer:
    """S of each element of `out`, from float32."""
    scales, grid = Buffer.new(F32, x.count), grids.block_each(program.target, x.count // width, width)
    program.launch(kernel("softmax_scales", F32), grid, x, out, width, negligible, scales)
    return scales
