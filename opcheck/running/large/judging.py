"""Judges outputs slab by slab, with the float64 oracle or with the reference kernels.

The kernels only search. Where they find an element beyond the bound, the oracle judges the rows around the
worst one, and its word stands. A sum over all slabs is the exception: the oracle would need every row.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Protocol

import numpy as np

from opcheck.core.bound import Close, finding_of
from opcheck.core.case import Case
from opcheck.core.dtypes import F32, Array, widen
from opcheck.core.expectation import PASSED, Expectation, Finding, check_form
from opcheck.core.forms import real_part, shape_of
from opcheck.core.judge import judge, precision_of
from opcheck.core.op import Trait
from opcheck.core.report import Status
from opcheck.gpu import reference
from opcheck.gpu.compare import compare
from opcheck.gpu.device import Device
from opcheck.gpu.expected import expect
from opcheck.gpu.generation import provide
from opcheck.running.large.slabs import Slab

# The oracle's dozen temporaries stay in cache at this size.
ORACLE_ELEMENTS = 2**17
DEVICE_ELEMENTS = 2**26
# A fused backward pass holds a dozen float32 tensors.
DEVICE_BYTES_PER_ELEMENT = 64


class Outputs(Protocol):
    @property
    def forms(self) -> Mapping[str, Array]:
        """Arrays that have each output's type and shape, and hold no memory."""

    @property
    def chunk(self) -> int:
        """The most elements that are read without a copy."""

    def read(self, name: str, start: int, count: int) -> Array:
        """Flat elements, which are valid until the next read."""


def judge_in_slabs(case: Case, outputs: Outputs, mode: str, device: Device | None = None) -> Finding:
    if case.op.inputs and Trait.READS_VALUES not in case.op.traits:
        return _judge_form_alone(case, outputs, mode)
    worst, inspection = PASSED, Inspection(case, outputs, mode)
    with np.errstate(all="ignore"):
        for finding in inspection.findings(device):
            worst = max(worst, finding, key=lambda each: each.status.severity)
            if worst.status.fails:
                break
    return replace(worst, judged_on=inspection.judged_on)


def _judge_form_alone(case: Case, outputs: Outputs, mode: str) -> Finding:
    inputs = {operand.name: np.broadcast_to(0.0, operand.shape) for operand in case.operands()}
    got = {
        name: outputs.read(name, 0, form.size).reshape(form.shape).copy() if form.size < 2**10 else form
        for name, form in outputs.forms.items()
    }
    return judge(case, inputs, got, mode)


class Inspection:
    def __init__(self, case: Case, outputs: Outputs, mode: str) -> None:
        self.case, self.outputs = case, outputs
        self.judged_on = ""
        # With no rows, what follows the first axis is empty, and what is summed over it is zero.
        empty = Slab(case, 0, 0)
        arrays = empty.arrays()
        self.blanks = empty.case.expect(arrays)
        self.precisions = {name: precision_of(case, arrays, name, mode) for name in self.blanks}
        self.names = [name for name in self.blanks if name in outputs.forms]
        self.sums = {
            name: np.zeros((2, *shape))
            for name in self.names
            if (shape := shape_of(self.blanks[name]))[:1] != (0,)
        }

    def findings(self, device: Device | None) -> Iterator[Finding]:
        yield from self._misfits()
        whole = Slab(self.case, 0, self.case.setup.shape[0])
        if device and reference.covers(self.case):
            room = max(device.driver.free_bytes() // DEVICE_BYTES_PER_ELEMENT, ORACLE_ELEMENTS)
            for slab in whole.parts(min(DEVICE_ELEMENTS, self.outputs.chunk, room)):
                yield from self._by_kernels(slab, device)
        else:
            for slab in whole.parts(ORACLE_ELEMENTS):
                yield from self._by_oracle(slab, self.names)
        for name, (value, scale) in self.sums.items():
            got = self.outputs.read(name, 0, value.size).reshape(value.shape)
            terms = max(self._terms(name), math.prod(self.case.setup.shape) // value.size)
            yield Close(value, scale, terms).check(name, got, self.precisions[name])

    def _misfits(self) -> Iterator[Finding]:
        for name, blank in self.blanks.items():
            if name in self.names:
                form, shape = self.outputs.forms[name], shape_of(blank)
                whole = shape if name in self.sums else (self.case.setup.shape[0], *shape[1:])
                yield check_form(name, form, whole, (form.dtype.name,)) or PASSED
                of_type = blank.check(name, np.zeros(shape, form.dtype), self.precisions[name])
                yield PASSED if of_type.mismatch else of_type
            elif self.case.setup.backward or not blank.optional:
                yield Finding(Status.WRONG, f"{name} is missing", output=name)

    def _by_oracle(self, slab: Slab, names: list[str]) -> Iterator[Finding]:
        expectations = slab.case.expect(slab.arrays())
        for name in names:
            expectation = expectations[name]
            if name in self.sums and isinstance(expectation, Close):
                self._add(name, slab, expectation.value, expectation.scale)
            else:
                yield self._check(name, slab, expectation)

    def _by_kernels(self, slab: Slab, device: Device) -> Iterator[Finding]:
        device.release()
        program = device.program()
        inputs = {operand.name: provide(device, program, operand, F32) for operand in slab.operands()}
        expected = expect(program, slab.case, inputs)
        device.run(program)
        left = [name for name in self.names if name not in expected or self.outputs.forms[name].itemsize > 4]
        for name in (name for name in self.names if name not in left):
            self.judged_on = f"{device.target.name} ({device.target.architecture})"
            value, scale = expected[name]
            if name in self.sums and scale:
                self._add(name, slab, device.read(value), device.read(scale))
                continue
            got = self._rows(name, slab)
            precision = self.precisions[name]
            quant_scale = real_part(self.blanks[name])[1]
            tally = compare(
                device, device.put(got), expected[name], precision, self._terms(name), quant_scale
            )
            if tally.off:
                row = slab.start + tally.worst // (got.size // slab.rows)
                yield from self._by_oracle(slab.around(row, ORACLE_ELEMENTS), [name])
        for part in slab.parts(ORACLE_ELEMENTS) if left else ():
            yield from self._by_oracle(part, left)

    def _check(self, name: str, slab: Slab, expectation: Expectation) -> Finding:
        finding = expectation.check(name, self._rows(name, slab), self.precisions[name])
        if not (local := finding.mismatch):
            return finding
        index = (slab.start + local.index[0], *local.index[1:])
        mismatch = replace(local, shape=self.outputs.forms[name].shape, index=index)
        among = f"the {math.prod(local.shape)} elements from [{slab.start}] to [{slab.start + slab.rows - 1}]"
        return finding_of(finding.status, mismatch, among)

    def _rows(self, name: str, slab: Slab) -> Array:
        rest = self.outputs.forms[name].shape[1:]
        size = math.prod(rest)
        return self.outputs.read(name, slab.start * size, slab.rows * size).reshape(slab.rows, *rest)

    def _add(self, name: str, slab: Slab, value: Array, scale: Array) -> None:
        share = slab.rows / self.case.setup.shape[0] if Trait.AVERAGES in self.case.op.traits else 1
        totals = self.sums[name]
        totals += share * widen(np.stack([value, scale])).reshape(totals.shape)

    def _terms(self, name: str) -> int:
        close = real_part(self.blanks[name])[0]
        return close.terms if close else 1
