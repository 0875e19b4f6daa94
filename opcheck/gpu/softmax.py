"""Softmax of rows, and its gradient."""

from opcheck.core.dtypes import F32
from opcheck.gpu import grids
from opcheck.gpu.catalogue import STATES, kernel
from opcheck.gpu.program import Argument, Buffer, Program, widest_vector
from opcheck.gpu.rows import Rows

# The kernel of a single launch. Then, for streamed rows: the one that gathers, its state, and the one after.
FORWARD = ("softmax", "softmax_masses", "Mass", "softmax_apply")
BACKWARD = ("softmax_backward", "softmax_moments", "Moment", "softmax_gradient")


def softmax(program: Program, x: Buffer, width: int, upstream: Buffer | None = None) -> Buffer:
    """With an `upstream`, the gradient of x."""
    stem, gather, state, apply = BACKWARD if upstream else FORWARD
    read = (x, upstream) if upstream else (x,)
    rows, vector, out = x.count // width, widest_vector(width, *read), x.twin()
    shape = Rows("softmax", x.dtype, rows, width, vector, len(read), backward=bool(upstream), resident=False)
    if plan := shape.plan(program):
        variant = kernel(plan.candidate.kernel(stem), x.dtype, vector, plan.packs)
        program.launch(variant, plan.grid, *read, rows, width, out, *plan.arguments)
    else:
        states = row_states(program, gather, state, width, vector, *read)
        tiling = grids.along(rows, width, vector, grids.MAP_STEPS)
        program.launch(kernel(apply, x.dtype, vector), *tiling, *read, states, out)
    return out


def row_states(
    program: Program, gather: str, state: str, width: int, vector: int, x: Buffer, *operands: Argument
) -> Buffer:
    """One `state` for each row of x, merged from those that the kernel `gather` leaves for its tiles."""
    rows, floats = x.count // width, STATES[state].floats
    grid, tiles = grids.along(rows, width, vector, grids.REDUCE_STEPS)
    states = Buffer.new(F32, rows * tiles.across * floats)
    program.launch(kernel(gather, x.dtype, vector), grid, tiles, x, *operands, states)
    while tiles.across > 1:
        grid, tiles = grids.along(rows, tiles.across, 1, grids.REDUCE_STEPS)
        partials, states = states, Buffer.new(F32, rows * tiles.across * floats)
        program.launch(kernel("merge_rows", state), grid, tiles, partials, states)
    return states


def softmax_scales(
    program: Program, x: Buffer, width: int, negligible: float, upstream: Buffer | None = None
) -> Buffer:
    """S of each element of the output, or with an `upstream` of the gradient, from float32."""
    sizes, grid = x.twin(), grids.block_each(program.target, x.count // width, width)
    program.launch(
        kernel("softmax_scales", F32), grid, x, softmax(program, x, width), width, negligible, sizes
    )
    if not upstream:
        return sizes
    scales = x.twin()
    program.launch(kernel("softmax_gradient_scales", F32), grid, upstream, x, sizes, width, scales)
    return scales
