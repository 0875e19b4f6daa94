from dataclasses import replace

import pytest

from opcheck.core.report import Status
from opcheck.gpu.candidates import candidates
from opcheck.gpu.selftest import forcing
from tests.gpu.cases import case_of
from tests.gpu.emulator.driver import TARGETS
from tests.gpu.tails import judge_tail, past, sparse

NO_PARAMETERS = {"absent": frozenset({"weight", "bias"})}
LAST = {"attributes": {"channels_last": True}}
TUNED_PATHS = ((False, "banded"), (True, "banded"), (True, "narrow"))
# The op, a row's shape, whether backward, what else is set, and the last blocks that cover the last rows.
PATHS = {
    "held": ("fused_layer_norm", (64,), False, {}, 8),
    "held-odd": ("rms_norm", (33,), False, {}, 8),
    "held-backward": ("layer_norm", (64,), True, {}, 8),
    "held-odd-backward": ("fused_rms_norm", (33,), True, {}, 8),
    "streamed": ("layer_norm", (32776,), False, {}, 10),
    "streamed-backward": ("layer_norm", (32776,), True, NO_PARAMETERS, 129),
    "groups": ("group_norm", (4, 16), False, {}, 4),
    "groups-backward": ("group_norm", (4, 16), True, {}, 4),
    "groups-last": ("group_norm", (4, 16), False, LAST, 4),
    "groups-last-backward": ("group_norm", (4, 16), True, LAST, 4),
    "softmax": ("softmax", (64,), False, {}, 2),
    "softmax-streamed": ("softmax", (32776,), False, {}, 10),
    "softmax-backward": ("softmax", (64,), True, {}, 2),
    "softmax-streamed-backward": ("softmax", (16392,), True, {}, 10),
    "swiglu": ("swiglu", (33,), False, {}, 2),
    "swiglu-backward": ("swiglu", (33,), True, {}, 2),
    "rope": ("rope", (2, 5, 16), False, {}, 2),
    "rope-backward": ("rope", (2, 5, 16), True, {"attributes": {"interleaved": True}}, 2),
    "cross-entropy": ("cross_entropy", (264,), False, {}, 2),
    "cross-entropy-backward": ("cross_entropy", (264,), True, {}, 2),
    "sum-along": ("sum", (64,), False, {}, 2),
    "sum-down": ("sum", (64,), False, {"attributes": {"axis": 0}}, 2),
    "sum-all": ("squared_l2_norm", (64,), False, {}, 2),
    **{op: (op, (33,), False, {}, 2) for op in ("cast", "full", "exp", "add", "less_than")},
}


@pytest.mark.parametrize("limit", [2**31, 2**32], ids=["2e31", "2e32"])
@pytest.mark.parametrize("path", PATHS)
def test_the_last_blocks_reach_past_32_bits_in_sparse_memory(emulate, path, limit):
    op, row, backward, changes, blocks = PATHS[path]
    device = emulate(sparse(TARGETS[32]), last_blocks=blocks)
    finding = judge_tail(device, case_of(op, past(limit, *row), backward=backward, **changes))
    assert finding.status is Status.PASS, finding.message


@pytest.mark.parametrize(
    ("op", "backward", "path"),
    [
        ("softmax", False, "banded"),
        ("softmax", True, "banded"),
        *(("fused_layer_norm", *each) for each in TUNED_PATHS),
    ],
)
def test_so_do_those_of_the_tuners_candidates(emulate, op, backward, path):
    # The last blocks of a sum over rows reach only the last columns.
    frozen = frozenset({"weight", "bias", "input_bias"} if path == "banded" else ())
    case = case_of(op, past(2**32, 4096 if path == "banded" else 64), backward=backward, frozen=frozen)
    candidate = next(each for each in candidates(backward) if each.path == path)
    device = emulate(replace(sparse(TARGETS[32]), l2_bytes=2**40), last_blocks=8)
    finding = judge_tail(device.planning(forcing(case, candidate)), case)
    assert finding.status is Status.PASS, finding.message
    assert any(path in kernel.expression for kernel in device.driver.launched)


@pytest.mark.gpu
@pytest.mark.parametrize("path", PATHS)
def test_a_whole_launch_reaches_past_32_bits(gpu, path):
    op, row, backward, changes, _ = PATHS[path]
    row = (row[0] * 16, row[1] * 8) if op == "group_norm" else row
    case = case_of(op, past(2**32, *row), backward=backward, **changes)
    tensors = sum(operand.blank.count > 2**32 for operand in case.operands())
    if gpu.driver.free_bytes() < (needed := (2 * tensors + 2) * 2**33):
        pytest.skip(f"needs {needed >> 30} GiB on the device")
    finding = judge_tail(gpu, case)
    assert finding.status is Status.PASS, finding.message
