"""The oracle's work on the device: each output's value and its S, in float32 and so not yet rounded."""

from collections.abc import Mapping
from typing import NamedTuple

from opcheck.core.case import Case
from opcheck.gpu.program import Buffer, Program


class Expected(NamedTuple):
    """With no `scale`, the output is the value correctly rounded."""

    value: Buffer
    scale: Buffer | None = None


def expect(program: Program, case: Case, inputs: Mapping[str, Buffer]) -> dict[str, Expected]:
    """`inputs` are the case's, widened to float32."""
    assert case.op.kernels, "only a case that is covered"
    return case.op.kernels.expect(program, case, inputs)
