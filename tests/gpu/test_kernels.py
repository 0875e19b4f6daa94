from dataclasses import replace

import numpy as np
import pytest

from opcheck.core import fills
from opcheck.core.case import Operand
from opcheck.core.dtypes import BF16, F32
from opcheck.core.judge import judge
from opcheck.core.report import Status
from opcheck.core.selection import Selection
from opcheck.core.stream import Stream
from opcheck.gpu import reference
from opcheck.gpu.catalogue import DTYPES, KERNELS
from opcheck.gpu.generation import RECIPES, generate
from opcheck.gpu.selftest import answer, first_fault, first_wrong_candidate
from opcheck.gpu.solved import Solved
from opcheck.gpu.trials import trials
from opcheck.ops import OPS
from opcheck.running.large.slabs import piece
from opcheck.suite import select
from tests.gpu.cases import case_of, kernel_fault
from tests.gpu.emulator.driver import TARGETS


def test_the_self_test_passes_and_launches_every_variant(device, monkeypatch):
    launched, run = set(), device.driver.run

    def record(steps):
        launched.update(step.kernel for step in steps)
        run(steps)

    monkeypatch.setattr(device.driver, "run", record)
    assert first_fault(device, trials()) == ""
    assert first_wrong_candidate(device) == ""
    assert launched == set(KERNELS.values())


def test_the_suites_own_cases_pass(device):
    """These bring NaNs, infinities, subnormals, ties, all 16-bit patterns, absent operands and more ranks."""
    faults = {}
    for case in select(Selection(ops=tuple(op.name for op in OPS if op.kernels))):
        # Only the oracle judges by a period, but the kernels' own tails must agree with their bodies too.
        if reference.covers(replace(case, setup=replace(case.setup, period=0))):
            solved = Solved.of(case)
            faults[case.id] = kernel_fault(device, solved, solved.inputs)
            device.release()
    assert len(faults) > 500
    assert {id: fault for id, fault in faults.items() if fault} == {}


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_recipe_gives_the_hosts_bits_anywhere_in_a_tensor(device, dtype):
    blank = fills.Blank(Stream.named("bits"), 2**33, dtype, dtype, 1)
    for fill in RECIPES:
        operand = piece(Operand("x", (2**33,), fill, blank, ""), 2**32 - 500, 20_000)
        program = device.program()
        made = generate(program, operand)
        device.run(program)
        assert device.read(made).tobytes() == operand.make().tobytes(), fill.__name__


@pytest.mark.parametrize(
    "op", ["layer_norm", "group_norm", "softmax", "sum", "exp", "swiglu", "cross_entropy"]
)
def test_a_tensor_that_starts_off_a_boundary_takes_the_scalar_path(device, op):
    case = case_of(op, (2, 8, 64))
    arrays, program = case.arrays(), device.program()
    inputs = {name: device.put(np.append(each.flat[:1], each)).part(1) for name, each in arrays.items()}
    out = reference.compute(program, case, inputs)["out"]
    device.run(program)
    got = device.read(out).reshape(case.expect(arrays)["out"].value.shape)
    assert judge(case, arrays, {"out": got}, "eager").status is Status.PASS


def test_weight_gradients_are_the_same_bits_every_time(device):
    case = case_of("layer_norm", (300, 256), F32, backward=True)
    first, second = (answer(device, case, case.arrays()) for _ in range(2))
    assert all(first[name].tobytes() == second[name].tobytes() for name in ("weight.grad", "bias.grad"))


@pytest.mark.parametrize(("op", "shape"), [("layer_norm", (2, 32776)), ("group_norm", (2, 6, 400))])
def test_streamed_statistics_survive_a_mean_far_above_the_spread(device, op, shape):
    case = case_of(op, shape, F32, absent=frozenset({"weight", "bias"}))
    x = np.resize(np.float32([10000, 10001, 10002, 10003]), shape)
    assert answer(device, case, {"x": x})["out"].flat[0] == pytest.approx(-1.3416, abs=1e-4)


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("op", ["softmax", "cross_entropy"])
def test_a_long_row_may_begin_with_nothing_but_masked_places(device, op, backward):
    case = case_of(op, (1, 140_000), F32, backward)
    arrays = case.arrays() | ({"labels": np.int64([139_999])} if op == "cross_entropy" else {})
    arrays["x"][0, :70_000] = -np.inf
    assert kernel_fault(device, case, arrays) == ""


@pytest.mark.parametrize("wave", TARGETS)
def test_the_widest_rows_in_registers_fill_a_whole_block(emulate, wave):
    device = emulate(replace(TARGETS[wave], shared_bytes=227 * 1024))
    for case in (case_of("layer_norm", (2, 32768), BF16), case_of("layer_norm", (5, 16384), F32, True)):
        assert kernel_fault(device, case, case.arrays()) == ""
    assert {each.source for each in device.driver.launched} == {
        "norm_forward.cu",
        "norm_backward.cu",
        "sums.cu",
    }
