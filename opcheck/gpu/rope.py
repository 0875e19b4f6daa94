"""Rotary position embedding."""

from collections.abc import Iterator

from opcheck.core.case import UPSTREAM, Case
from opcheck.core.dtypes import F32
from opcheck.core.op import Op
from opcheck.gpu import grids
from opcheck.gpu.catalogue import kernel
from opcheck.gpu.plans import Buffers, FastPlan, Trial, trial
from opcheck.gpu.program import Argument, Buffer, Program, widest_vector

HEADS_EACH = 4  # as in rope.cu


class Rope(FastPlan):
    attributes = frozenset({"interleaved"})
    indices = frozenset({"positions"})

    def forward(self, program: Program, case: Case, inputs: Buffers) -> Buffer:
        return _turned(program, case, inputs, inputs["x"], 1.0)

    def backward(self, program: Program, case: Case, inputs: Buffers, before: Program) -> dict[str, Buffer]:
        return {"x": _turned(program, case, inputs, inputs[UPSTREAM], -1.0)}

    def scales(self, program: Program, case: Case, inputs: Buffers) -> dict[str, Buffer]:
        x, (heads, head_size) = inputs.get(UPSTREAM, inputs["x"]), case.setup.shape[2:]
        scales, tiling = x.twin(), grids.along(x.count // head_size, head_size, 1, grids.MAP_STEPS)
        operands = (x, _angles(case, inputs), heads, case.attributes["interleaved"], scales)
        program.launch(kernel("rope_scales", F32), *tiling, *operands)
        return {"out": scales, "x.grad": scales}

    def tensors_moved(self, case: Case) -> int:
        return 2

    def trials(self, op: Op) -> Iterator[Trial]:
        for shape, absent in (((2, 9, 6, 48), frozenset({"positions"})), ((3, 2, 3, 34), frozenset())):
            yield trial(shape, absent=absent)
            yield trial(shape, "-interleaved", absent=absent, attributes={"interleaved": True})


def _turned(program: Program, case: Case, inputs: Buffers, x: Buffer, direction: float) -> Buffer:
    batch, sequence, heads, head_size = case.setup.shape
    out, vector = x.twin(), widest_vector(head_size // 2, x, inputs["cos"], inputs["sin"])
    tiling = grids.along(
        batch * sequence * grids.ceil_div(heads, HEADS_EACH), head_size // 2, vector, steps=1
    )
    operands = (x, _angles(case, inputs), heads, case.attributes["interleaved"], direction, out)
    program.launch(kernel("rope", x.dtype, vector), *tiling, *operands)
    return out


def _angles(case: Case, inputs: Buffers) -> Argument:
    _, sequence, _, head_size = case.setup.shape
    return (inputs["cos"], inputs["sin"], inputs.get("positions"), sequence, head_size // 2)
