"""The proofs are worth what they catch. Each fault here is planted in a copy of the sources."""

import shutil

import pytest

from opcheck.core import fills
from opcheck.core.dtypes import F32
from opcheck.core.report import Status
from opcheck.gpu.catalogue import SOURCES
from opcheck.gpu.device import DeviceError
from opcheck.gpu.selftest import first_fault
from opcheck.gpu.trials import trials
from tests.gpu.cases import case_of, kernel_fault
from tests.gpu.emulator.driver import TARGETS
from tests.gpu.tails import judge_tail, past, sparse


@pytest.fixture
def plant(tmp_path):
    def plant(name, right, wrong):
        sources = shutil.copytree(SOURCES, tmp_path / "kernels")
        text = (sources / name).read_text()
        assert right in text
        (sources / name).write_text(text.replace(right, wrong))
        return sources

    return plant


def fault_of(device, case):
    try:
        return kernel_fault(device, case, case.arrays())
    except DeviceError as error:
        return str(error)


def tail_passes(emulate, sources, op, limit):
    device = emulate(sparse(TARGETS[32]), sources=sources, last_blocks=2)
    try:
        return (
            judge_tail(device, case_of(op, past(limit, *((2, 2, 16) if op == "rope" else (64,))))).status
            is Status.PASS
        )
    except DeviceError:
        return False


@pytest.mark.parametrize(
    ("op", "name", "right", "wrong", "reach"),
    [
        ("layer_norm", "held.cuh", "i64 start;", "int start;", 2**31),
        ("layer_norm", "held.cuh", "i64 start;", "u32 start;", 2**32),
        ("exp", "walk.cuh", "i64 batch, row, column, at;", "i64 batch, row, column; int at;", 2**31),
        (
            "cross_entropy",
            "cross_entropy.cu",
            "x[walk.at * targets.classes",
            "x[int(walk.at * targets.classes)",
            2**31,
        ),
        ("rope", "rope.cu", "const i64 start", "const u32 start", 2**32),
        ("sum", "walk.cuh", "i64 batch, row, column, at;", "i64 batch, row, column; u32 at;", 2**32),
    ],
)
def test_a_32_bit_offset_fails_just_where_it_wraps(emulate, plant, op, name, right, wrong, reach):
    sources = plant(name, right, wrong)
    assert tail_passes(emulate, sources, op, reach // 2)
    assert not tail_passes(emulate, sources, op, reach)


@pytest.mark.parametrize(
    ("name", "right", "wrong", "backward"),
    [
        ("reduce.cuh", "step = WAVE / 2", "step = 32 / 2", False),
        ("reduce.cuh", "waves = blockDim.x / WAVE", "waves = blockDim.x / 32", False),
        ("column_sums.cuh", "thread % WAVE", "thread % 32", True),
    ],
)
def test_a_hard_coded_wave_of_32_fails_only_on_waves_of_64(emulate, plant, name, right, wrong, backward):
    sources, case = plant(name, right, wrong), case_of("layer_norm", (7, 2568), F32, backward)
    assert not fault_of(emulate(TARGETS[32], sources=sources), case)
    assert fault_of(emulate(TARGETS[64], sources=sources), case)


@pytest.mark.parametrize(
    ("name", "right", "wrong", "case", "symptom"),
    [
        ("held.cuh", "STRIDE < left", "STRIDE <= left", case_of("softmax", (3, 769)), "heap-buffer-overflow"),
        ("reduce.cuh", "  __syncthreads();\n", "", case_of("softmax", (3, 2568)), "out["),
        (
            "norm_backward.cu",
            "scratch[turn]",
            "scratch[0]",
            case_of("rms_norm", (40, 2568), F32, True),
            "x.grad[",
        ),
        ("norm_backward.cu", "  columns.clear();\n", "", case_of("rms_norm", (3, 64), F32, True), "is nan"),
        (
            "walk.cuh",
            "const State total =",
            "if (row >= tiles.rows) return; const State total =",
            case_of("sum", (3, 64)),
            "Only some",
        ),
        (
            "numbers.cuh",
            "bits + 0x7fff + (bits >> 16 & 1)",
            "bits + 0x8000",
            case_of("cast", (9, 64), values=fills.ties),
            "out[",
        ),
    ],
    ids=["overrun", "no-barrier", "reused-scratch", "uncleared-shared", "early-exit", "ties-away"],
)
def test_the_emulator_exposes(emulate, plant, name, right, wrong, case, symptom):
    assert symptom in fault_of(emulate(sources=plant(name, right, wrong)), case)


@pytest.mark.parametrize(
    ("op", "name", "right", "wrong", "symptom"),
    [
        ("gelu", "curves.cuh", "TANH_CUBIC = 0.044715f", "TANH_CUBIC = 0.0447f", "-tanh: out["),
        ("swiglu", "activations.cu", "by_up[i] = pull[i] * (", "by_up[i] = (", "up.grad["),
        ("rope", "rope.cu", "direction * sin[i]", "sin[i]", "x.grad["),
        ("rope", "rope.cu", "token % sequence", "token", "heap-buffer-overflow"),
        (
            "cross_entropy",
            "cross_entropy.cu",
            "labels[walk.at]) : 0",
            "labels[walk.at]) : 1",
            "-mean: out is",
        ),
        ("cross_entropy", "cross_entropy.cu", " + (x[at] == row.mass.peak)", "", "scale of"),
        ("softmax", "softmax_backward.cu", "other.pull * theirs", "other.pull", "x.grad["),
    ],
    ids=["constant", "lost-factor", "turned-on", "past-the-table", "counts-padding", "scale", "not-rescaled"],
)
def test_an_ops_own_trials_expose(emulate, plant, op, name, right, wrong, symptom):
    cases = [case for case in trials() if case.op.name == op and case.setup.dtype is F32]
    try:
        fault = first_fault(emulate(sources=plant(name, right, wrong)), cases)
    except DeviceError as error:
        fault = str(error)
    assert symptom in fault


@pytest.mark.parametrize(
    ("name", "right", "wrong", "symptom"),
    [
        ("generate.cu", "(index + 1)", "index", "other bits"),
        ("scales.cu", "? 1 : drift", "? 1 : 9 * drift", "scale of out"),
        (
            "compare.cu",
            "if (error > strict + allowance)",
            "if (error > 1e9f) {} else if (true)",
            "comparison",
        ),
    ],
)
def test_the_self_test_covers_the_judging_kernels(emulate, plant, name, right, wrong, symptom):
    assert symptom in first_fault(emulate(sources=plant(name, right, wrong)), [case_of("exp", (3, 33))])
