"""The backward pass of the ops that are not norms, in float32."""

from collections.abc import Mapping

from opcheck.core.case import UPSTREAM, Case
from opcheck.core.dtypes import F32
from opcheck.gpu import elementwise, grids
from opcheck.gpu.catalogue import kernel
from opcheck.gpu.program import Argument, Buffer, Program
from opcheck.gpu.softmax import softmax, softmax_scales


def gradient(
    program: Program, case: Case, inputs: Mapping[str, Buffer], wanted: str
) -> tuple[Buffer, Buffer | None]:
    """For the input `wanted`, with its S unless it is exact. A sum must be over the last axis, or all."""
    name, x, upstream = case.op.name, inputs["x"], inputs[UPSTREAM]
    if name == "cast":
        return upstream, None
    written = Buffer.new(F32, x.count), Buffer.new(F32, x.count)
    grid, tiles = grids.flat(x.count)
    operands: tuple[Argument, ...]
    if name == "softmax":
        width = case.setup.shape[-1]
        out = softmax(program, x, width)
        variant, grid = "softmax_gradient", grids.block_each(program.target, x.count // width, width)
        operands = (upstream, x, out, softmax_scales(program, x, out, width), width)
    elif name in elementwise.FUNCTIONS:
        variant, limits = "unary_gradient", elementwise.limits(case.attributes.get("eps"))
        operands = (tiles, upstream, x, elementwise.FUNCTIONS.index(name), *limits)
    else:
        run = x.count // upstream.count
        other, factor = {
            "multiply": (inputs.get("y") if wanted == "x" else x, 1.0),
            "squared_l2_norm": (x, 2.0),
            "mean": (None, 1 / run),
        }.get(name, (None, 1.0))
        variant, operands = "product_gradient", (tiles, upstream, run, other, factor)
    program.launch(kernel(variant, F32), grid, *operands, *written)
    return written
