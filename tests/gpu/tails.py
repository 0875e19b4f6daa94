"""Runs a kernel on a huge tensor that is zero but for its last rows, and judges those."""

from dataclasses import replace

import numpy as np

from opcheck.core.dtypes import BF16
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
        # Zero has the same bits in every type, and no kernel fills indices.
        zeros = elementwise.fill(program, BF16, operand.blank.count * array.itemsize // 2, 0.0)
        whole = inputs[operand.name] = Buffer(zeros.storage, operand.blank.stored, operand.blank.count)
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
