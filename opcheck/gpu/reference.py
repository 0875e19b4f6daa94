"""Answers a case with the reference kernels, as a framework would, by the plan in its op's entry."""

import math

from opcheck.core.case import Case
from opcheck.gpu.catalogue import DTYPES
from opcheck.gpu.plans import Buffers
from opcheck.gpu.program import Buffer, Program


def covers(case: Case) -> bool:
    """Whether there is a kernel for the case. Views are left aside: they change no value."""
    if not (case.op.kernels and math.prod(case.setup.shape)):
        return False
    dtypes = {case.setup.dtype, *(operand.blank.stored for operand in case.operands())}
    return dtypes <= set(DTYPES) and case.op.kernels.covers(case)


def compute(
    program: Program, case: Case, inputs: Buffers, before: Program | None = None
) -> dict[str, Buffer]:
    """The outputs by name. The forward pass of a backward case goes in `before`, if there is one."""
    assert case.op.kernels, "only a case that is covered"
    return case.op.kernels.compute(program, case, inputs, before or program)
