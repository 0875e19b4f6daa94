"""Answers a case with the reference kernels, as a framework would, by the plan in its op's entry."""

import math

from opcheck.core.case import Case
from opcheck.core.dtypes import INT64
from opcheck.core.op import Setup
from opcheck.gpu.catalogue import DTYPES
from opcheck.gpu.plans import Buffers
from opcheck.gpu.program import Buffer, Program


def covers(case: Case) -> bool:
    """Whether there is a kernel for the case. Views are left aside: they change no value."""
    plan = case.op.kernels
    if not (plan and math.prod(case.setup.shape) and case.setup.dtype in DTYPES and _is_plain(case.setup)):
        return False
    attributes = case.attributes
    if not (attributes.keys() <= plan.attributes and isinstance(attributes.get("axis"), int | None)):
        return False
    is_typed = all(
        each.blank.stored in ((INT64,) if each.name in plan.indices else DTYPES) for each in case.operands()
    )
    return is_typed and plan.covers(case)


def _is_plain(setup: Setup) -> bool:
    """No kernel takes a Python number for a tensor, promotes a type, or judges by repetition."""
    return not (setup.scalars or setup.types or setup.period)


def compute(
    program: Program, case: Case, inputs: Buffers, before: Program | None = None
) -> dict[str, Buffer]:
    """The outputs by name. The forward pass of a backward case goes in `before`, if there is one."""
    assert case.op.kernels, "only a case that is covered"
    return case.op.kernels.compute(program, case, inputs, before or program)
