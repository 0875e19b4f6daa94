"""Times the reference kernels on a case."""

import statistics

from opcheck.core.case import Case
from opcheck.gpu import reference
from opcheck.gpu.device import Device
from opcheck.gpu.generation import provide
from opcheck.gpu.program import Buffer

REFERENCE_REPEATS = 15


def time_reference(device: Device, case: Case, repeats: int) -> tuple[float, dict[str, Buffer]]:
    """The median seconds, and the outputs, which are the caller's to release."""
    before, timed = device.program(), device.program()
    inputs = {operand.name: provide(device, before, operand) for operand in case.operands()}
    outputs = reference.compute(timed, case, inputs, before)
    device.run(before)
    return statistics.median(device.driver.time(device.bind(timed), repeats)), outputs
