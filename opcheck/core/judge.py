"""Holds what a framework returned against the oracle."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from opcheck.core.bound import Exact, Integers
from opcheck.core.case import Case
from opcheck.core.dtypes import BF16, BY_NAME, F16, F32, F64, FLOATS, Array, type_of, widen_exactly
from opcheck.core.expectation import PASSED, Finding, Precision
from opcheck.core.op import Trait
from opcheck.core.report import Status
from opcheck.running.harness.wire import AFTER, AGAIN

Arrays = Mapping[str, Array]


def judge(case: Case, inputs: Arrays, outputs: Arrays, mode: str) -> Finding:
    with np.errstate(all="ignore"):
        findings = list(_findings(case, inputs, outputs, mode))
    return max(findings, key=_gravity, default=PASSED)


def _gravity(finding: Finding) -> tuple[int, float]:
    return finding.status.severity, -1 if finding.error_ratio is None else finding.error_ratio


def digest(outputs: Arrays) -> str:
    hashed = hashlib.sha256()
    for name in sorted(outputs):
        hashed.update(f"{name}{outputs[name].dtype.name}{outputs[name].shape}".encode())
        hashed.update(outputs[name].tobytes())
    return hashed.hexdigest()[:12]


def _findings(case: Case, inputs: Arrays, outputs: Arrays, mode: str) -> Iterator[Finding]:
    for name, expectation in case.expect(inputs).items():
        if name in outputs:
            yield expectation.check(name, outputs[name], precision_of(case, inputs, name, mode))
        elif not expectation.optional:
            yield Finding(Status.WRONG, f"{name} is missing", output=name)
    for name, got in outputs.items():
        if name.endswith(AGAIN) and (first := outputs.get(name.removesuffix(AGAIN))) is not None:
            yield _same(name, got, first, "The same call gave other bits")
        elif name.endswith(AFTER) and (before := inputs.get(name.removesuffix(AFTER))) is not None:
            yield _same(name, got, before, "The call changed its input")


def precision_of(case: Case, inputs: Arrays, output: str, mode: str) -> Precision:
    setup = case.setup
    if setup.backward:
        allowed = [type_of(inputs[output.removesuffix(".grad")])]
    else:
        # With float32 weights some frameworks keep the input's type and others promote.
        allowed = [setup.dtype, setup.parameter_dtype or setup.dtype]
        if setup.scalars and setup.types:
            allowed.append(F64)  # integers and a Python float give the framework's default float
    autocast = mode == "amp" and setup.dtype in (F32, F16, BF16)
    lowered = autocast and setup.dtype is F32 and Trait.AUTOCASTS in case.op.traits
    # A gradient may be worked out in the type of a narrower operand.
    held = [setup.dtype, *(each for each in setup.types.values() if setup.backward and each in FLOATS)]
    narrowest = BF16 if lowered else max(held, key=lambda each: each.eps)
    if autocast and not setup.backward:
        allowed += [F32, narrowest]
    return Precision(tuple(dict.fromkeys(allowed)), narrowest.arithmetic, narrowest, lowered)


def _same(name: str, got: Array, reference: Array, complaint: str) -> Finding:
    if dtype := BY_NAME.get(reference.dtype.name):
        finding = Exact(widen_exactly(reference)).check(name, got, Precision((dtype,), dtype, dtype))
    else:
        finding = Integers(reference, (reference.dtype.name,)).check(name, got, Precision((), F64, F64))
    return finding if finding is PASSED else replace(finding, message=f"{complaint}: {finding.message}")
