"""Holds the kernels against the float64 oracle, before they are trusted to judge anything."""

from collections.abc import Iterable, Mapping

import numpy as np

from opcheck.core.case import Case
from opcheck.core.dtypes import F32, Array, widen
from opcheck.core.expectation import Expectation
from opcheck.core.forms import real_part, shape_of
from opcheck.core.judge import Arrays, judge, precision_of
from opcheck.gpu import reference
from opcheck.gpu.candidates import Candidate
from opcheck.gpu.compare import compare
from opcheck.gpu.device import Device, DeviceError
from opcheck.gpu.expected import Expected, expect
from opcheck.gpu.generation import generate, has_recipe, upload
from opcheck.gpu.remote import open_device
from opcheck.gpu.solved import Solved
from opcheck.gpu.trials import candidate_trials, trials
from opcheck.gpu.tuning import Tuning, pass_of

# S is only a size. A norm's is least certain, as it inherits the error of x̂ where the mean is large.
SCALE_TOLERANCE = 0.02


def self_test(backend: str, env: Mapping[str, str]) -> str:
    """On the GPU that `env` selects. Returns one line with the cause of a failure, or else ""."""
    try:
        with open_device(backend, env) as device:
            return first_fault(device.planning(Tuning()), trials()) or first_wrong_candidate(device)
    except DeviceError as error:
        return " ".join(str(error).split())


def first_fault(device: Device, cases: Iterable[Case]) -> str:
    for case in map(Solved.of, cases):
        outputs = answer(device, case, case.inputs)
        fault = (
            _generation_fault(device, case, case.inputs)
            or judge(case, case.inputs, outputs, "eager").message
            or _judging_fault(device, case, case.inputs, outputs)
        )
        device.release()
        if fault:
            return f"The reference kernels are wrong on {case.id}: {fault}"
    return ""


def first_wrong_candidate(device: Device) -> str:
    for case, candidates in candidate_trials():
        solved = Solved.of(case)
        for candidate in candidates:
            if fault := candidate_fault(device, solved, candidate):
                return f"The reference kernels are wrong on {case.id} as {candidate.name}: {fault}"
    return ""


def candidate_fault(device: Device, case: Solved, candidate: Candidate) -> str:
    """With one processor, so that a resident block takes several turns even at a few rows."""
    outputs = answer(device.planning(forcing(case, candidate), processors=1), case, case.inputs)
    device.release()
    return judge(case, case.inputs, outputs, "eager").message


def forcing(case: Case, candidate: Candidate) -> Tuning:
    return Tuning().choosing(pass_of(case), case.setup.shape[-1], candidate)


def _generation_fault(device: Device, case: Case, arrays: Arrays) -> str:
    for operand in filter(has_recipe, case.operands()):
        for dtype in {operand.blank.stored, F32}:
            program = device.program()
            made = generate(program, operand, dtype)
            device.run(program)
            if device.read(made).tobytes() != arrays[operand.name].astype(dtype.numpy).tobytes():
                return f"{operand.name} has other bits than on the host"
    return ""


def answer(device: Device, case: Case, arrays: Arrays) -> dict[str, Array]:
    program = device.program()
    shapes = {name: shape_of(each) for name, each in case.expect(arrays).items()}
    outputs = reference.compute(program, case, {name: device.put(each) for name, each in arrays.items()})
    device.run(program)
    return {name: device.read(outputs[name]).reshape(shapes[name]) for name in shapes if name in outputs}


def _judging_fault(device: Device, case: Case, arrays: Arrays, outputs: Arrays) -> str:
    """The device must find the oracle's S, accept right outputs, and point at a planted error."""
    expectations, program = case.expect(arrays), device.program()
    inputs = {name: upload(device, each, F32) for name, each in arrays.items()}
    expected = expect(program, case, inputs)
    device.run(program)
    for name in (name for name in expected if name in expectations):
        close, quant_scale = real_part(expectations[name])
        # A statistic that our kernels judge and do not return is taken from the oracle.
        got = close.value.astype(np.float32) if close and name not in outputs else outputs[name]
        if not _scales_agree(device, expected[name], expectations[name]):
            return f"the scale of {name} is not the oracle's"
        terms = close.terms if close else 1
        precision = precision_of(case, arrays, name, "eager")
        place = got.size * 2 // 3
        right, wrong = (
            compare(device, device.put(each), expected[name], precision, terms, quant_scale)
            for each in (got, _spoilt(got, place))
        )
        if right.off or wrong != (1, place):
            return f"the comparison of {name} finds {right.off} errors in none, and {wrong.off} in one"
    return ""


def _scales_agree(device: Device, expected: Expected, expectation: Expectation) -> bool:
    close = real_part(expectation)[0]
    if not (close and expected.scale):
        return not close and not expected.scale
    return np.allclose(widen(device.read(expected.scale)), close.scale.ravel(), SCALE_TOLERANCE, 0)


def _spoilt(right: Array, place: int) -> Array:
    values = right.flatten()
    if values.dtype.kind in "bi":
        values[place] ^= values.dtype.type(64)
    else:
        values[place] = 2 * np.abs(widen(values)).max() + 2**10
    return values
