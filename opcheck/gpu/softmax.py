"""Softmax of rows."""

from opcheck.gpu import grids
from opcheck.gpu.catalogue import held_packs, kernel
from opcheck.gpu.program import Buffer, Program, widest_vector


def softmax(program: Program, x: Buffer, width: int) -> Buffer:
    rows = x.count // width
    vector = widest_vector(width, x)
    out = Buffer.new(x.dtype, x.count)
    packs = held_packs(vector)
    if grid := grids.held(program.target, rows, width, vector, packs):
        program.launch(kernel("softmax", x.dtype, vector, packs), grid, x, rows, width, out)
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
