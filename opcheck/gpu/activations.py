"""GELU and SiLU, alone or as the gate of a second tensor."""

from collections.abc import Iterator
from dataclasses import dataclass

from opcheck.core.case import UPSTREAM, Case
from opcheck.core.dtypes import F32
from opcheck.core.op import Op
from opcheck.gpu import elementwise, grids
from opcheck.gpu.catalogue import kernel
from opcheck.gpu.plans import Buffers, FastPlan, Trial, trial
from opcheck.gpu.program import Buffer, Program

# By the attribute `approximate`, which SiLU lacks, as curves.cuh numbers them.
CURVES = {None: 0, "none": 1, "tanh": 2}


@dataclass(frozen=True)
class Activation(FastPlan):
    """Of the input `gate`, times the input `up` if the op has one."""

    gate: str = "x"

    attributes = frozenset({"approximate"})

    def forward(self, program: Program, case: Case, inputs: Buffers) -> Buffer:
        out = inputs[self.gate].twin()
        buffers = (inputs[self.gate], inputs.get("up"), out)
        elementwise.launch_flat(program, ("activate", out.dtype), buffers, _curve(case))
        return out

    def backward(self, program: Program, case: Case, inputs: Buffers, before: Program) -> dict[str, Buffer]:
        gate, up = inputs[self.gate], inputs.get("up")
        gradients = {name: each.twin() for name, each in inputs.items() if name != UPSTREAM}
        buffers = (inputs[UPSTREAM], gate, up, gradients[self.gate], gradients.get("up"))
        elementwise.launch_flat(program, ("activate_backward", gate.dtype), buffers, _curve(case))
        return gradients

    def scales(self, program: Program, case: Case, inputs: Buffers) -> dict[str, Buffer]:
        gate, up, upstream = inputs[self.gate], inputs.get("up"), inputs.get(UPSTREAM)
        main, by_up = gate.twin(), gate.twin() if up and upstream else None
        operands = (upstream, gate, up, _curve(case), main, by_up)
        program.launch(kernel("activation_scales", F32), *grids.flat(gate.count), *operands)
        return {"out": main, f"{self.gate}.grad": main} | ({"up.grad": by_up} if by_up else {})

    def trials(self, op: Op) -> Iterator[Trial]:
        yield from super().trials(op)
        if "approximate" in op.attributes:
            yield trial((3, 33), "-tanh", attributes={"approximate": "tanh"})


def _curve(case: Case) -> int:
    return CURVES[case.attributes.get("approximate")]
