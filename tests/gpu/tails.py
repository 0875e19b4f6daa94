"""Runs a kernel on a huge tensor that is zero but for its last rows, and judges those."""

from dataclasses import replace

import numpy as np

from opcheck.core.forms import shape_of
from opcheck.core.judge import judge
from opcheck.gpu import elementwise, reference
from opcheck.gpu.program import Buffer
from opcheck.running.large.slabs import Slab

TAIL = 2


def sparse(target):
    """With this many processors a resident block has few rows, so the last blocks are quick to emulate."""
    return replace(target, processors=2**20)


def past(limit, *rest):
    """A shape whose last rows lie wholly beyond `limit` elements."""
    return (limit // int(np.prod(rest)) + 1 + TAIL, *rest)


def judge_tail(device, case):
    tail = Slab(case, case.setup.shape[0] - TAIL, TAIL)
    arrays, inputs = tail.arrays(), {}
    for operand in case.operands():
        program, array = device.program(), arrays[operand.name]
        whole = inputs[operand.name] = elementwise.fill(
            program, operand.blank.stored, operand.blank.count, 0.0
        )
        device.run(program)
        device.write(_last(whole, array.size), array)
    program = device.program()
    outputs = reference.compute(program, case, inputs)
    device.run(program)
    shapes = {name: shape_of(each) for name, each in tail.case.expect(arrays).items() if name in outputs}
    got = {
        name: device.read(_last(outputs[name], int(np.prod(shape)))).reshape(shape)
        for name, shape in shapes.items()
    }
    return judge(tail.case, arrays, got, "eager")


def _last(buffer: Buffer, count):
    return buffer.part(buffer.count - count)
