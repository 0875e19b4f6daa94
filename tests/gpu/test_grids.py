import math

import pytest

from opcheck.core.dtypes import BF16, F32, INT64
from opcheck.gpu import grids, reference
from opcheck.gpu.catalogue import DTYPES
from opcheck.gpu.program import Buffer, Program
from opcheck.gpu.target import Target
from opcheck.gpu.tuning import Tuning
from opcheck.ops import OPS
from opcheck.running.large.cases import large_cases
from tests.gpu.cases import case_of

hypothesis = pytest.importorskip("hypothesis")
given, st = hypothesis.given, hypothesis.strategies

H100 = Target("sm_90", 132, 227 * 1024, l2_bytes=50 << 20)
CARDS = (
    H100,
    Target("sm_80", 108, 163 * 1024, l2_bytes=40 << 20),
    Target("gfx90a", 104, 65536, l2_bytes=8 << 20),
    Target("gfx942", 304, 65536, l2_bytes=4 << 20),
    Target("gfx1030", 40, 65536, l2_bytes=4 << 20),
)
sizes = st.integers(0, 24).flatmap(lambda bits: st.integers(1, 2**bits))


def plan(target, case, tuning=None):
    program = Program(target, tuning=tuning or Tuning())
    inputs = {each.name: Buffer.new(each.blank.stored, each.blank.count) for each in case.operands()}
    reference.compute(program, case, inputs)
    return program.calls


def assert_launchable(target, calls):
    """The vendors' limits, written out here and not taken from the planner."""
    for grid in (call.grid for call in calls):
        threads = grid.lanes * grid.height
        assert 1 <= grid.blocks < 2**31
        assert threads <= 1024
        assert threads % target.wave == 0
        assert grid.lanes % target.wave == 0 or target.wave % grid.lanes == 0
        assert grid.shared + 512 <= target.shared_bytes
        if target.architecture.startswith("gfx"):
            assert grid.blocks * grid.lanes < 2**32


@pytest.mark.parametrize("target", CARDS, ids=lambda target: target.architecture)
def test_every_large_case_fits_the_vendors_limits_in_one_piece(target):
    cases = [case for op in OPS for case in large_cases(op) if op.name != "shape"]
    assert max(math.prod(case.setup.shape) for case in cases) > 2**32
    for case in cases:
        assert reference.covers(case), case.id
        assert_launchable(target, plan(target, case))


@given(
    st.sampled_from(CARDS),
    st.sampled_from(["layer_norm", "fused_rms_norm", "softmax", "sum", "swiglu", "cross_entropy"]),
    st.sampled_from(DTYPES),
    sizes,
    sizes,
    st.booleans(),
)
def test_any_shape_fits_them(target, op, dtype, rows, width, backward):
    case = case_of(op, (min(rows, 2**33 // width), width), dtype, backward and op != "sum")
    assert_launchable(target, plan(target, case))


@given(st.sampled_from(CARDS), sizes, sizes, st.sampled_from([1, 4, 8]), st.integers(0, 3))
def test_resident_blocks_share_out_every_row_and_hold_every_column(target, rows, width, vector, planes):
    if found := grids.resident(target, rows, width, vector, 2, planes):
        grid, span = found
        assert (grid.blocks - 1) * span < rows <= grid.blocks * span
        assert grid.lanes * 2 * vector >= width


@pytest.mark.parametrize(
    ("op", "changes"),
    [
        ("add", {"scalars": {"y": 2.0}}),
        ("add", {"types": {"y": F32}}),
        ("add", {"dtype": INT64}),
        ("cast", {"data_dtype": INT64}),
        ("exp", {"period": 7}),
        ("exp", {"attributes": {"base": 2}}),
        ("sum", {"attributes": {"axis": (0, 1)}}),
    ],
)
def test_a_plan_claims_no_setup_that_its_kernels_do_not_take(op, changes):
    assert reference.covers(case_of(op, (4, 8)))
    assert not reference.covers(case_of(op, (4, 8), **changes))


def test_a_grid_past_hips_32_bits_is_refused_and_not_wrapped():
    case = case_of("softmax", (2**27, 4096))
    assert plan(H100, case)
    with pytest.raises(OverflowError):
        plan(CARDS[2], case)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("width", [768, 1024, 5120, 16384])
def test_on_an_h100_model_widths_are_read_once_in_each_direction(dtype, width):
    calls = plan(H100, case_of("layer_norm", (2**27 // width, width), dtype, backward=True))
    names = [call.kernel.expression.partition("<")[0] for call in calls]
    assert names == ["norm_forward", "norm_backward", "partial_sums", "round_sums"]


def test_a_backward_pass_streams_where_shared_memory_is_short():
    calls = plan(CARDS[2], case_of("layer_norm", (64, 16384), BF16, backward=True))
    assert any(call.kernel.expression.startswith("norm_gradients") for call in calls)
