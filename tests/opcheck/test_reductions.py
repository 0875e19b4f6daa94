"""What the reductions accept where frameworks rightly differ, and what they still refuse."""

import itertools

import numpy as np
import pytest

from opcheck.core.dtypes import F32, type_of
from opcheck.core.judge import judge
from opcheck.core.tailored import tailored
from opcheck.gpu import reference
from opcheck.ops import ENTRIES
from opcheck.ops.reduction.axes import Rows


def status(name, x, outputs, upstream=None, **attributes):
    inputs = {"x": x} if upstream is None else {"x": x, "upstream": np.float32(upstream)}
    op, backward = ENTRIES[name][0], upstream is not None
    case = tailored(op, "made", type_of(x), backward, shape=x.shape, attributes=attributes)
    return judge(case, inputs, outputs, "eager").status


@pytest.mark.parametrize("rank", range(5))
def test_rows_run_along_any_axes_and_go_back(rank):
    x = np.random.default_rng(rank).integers(99, size=(2, 3, 4, 5)[:rank])
    several = (each for count in range(1, rank + 1) for each in itertools.permutations(range(rank), count))
    for axis, keepdim in itertools.product([None, *range(-rank, rank), *several], (False, True)):
        rows = Rows(x.shape, axis, keepdim)
        assert np.array_equal(rows.matrix(x).sum(1).reshape(rows.reduced), x.sum(axis, keepdims=keepdim))
        assert np.array_equal(rows.tensor(rows.matrix(x)), x)


@pytest.mark.parametrize("axis", [2, -3, (0, -2), (0, 2)])
def test_an_axis_out_of_range_or_named_twice_makes_no_case(axis):
    op = ENTRIES["amax"][0]
    assert not op.accepts(tailored(op, "made", F32, attributes={"axis": axis}).setup)


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("argmax", [1, 3], [0, 2, -1, 4]),
        ("argsort", [[2, 0, 1, 3], [2, 0, 3, 1]], [[2, 0, 1, 1], [0, 2, 1, 3], [2, 0, 1, 4]]),
    ],
)
def test_any_index_of_a_tie_is_right_and_no_other(name, right, wrong):
    found = [status(name, np.float32([2, 5, 1, 5]), {"out": np.array(each)}) for each in right + wrong]
    assert found == ["pass"] * len(right) + ["wrong"] * len(wrong)


def test_a_stable_order_and_a_running_index_have_less_choice():
    x = np.float32([5, 1, 5])
    assert status("argsort", x, {"out": np.array([1, 0, 2])}, stable=True) == "pass"
    assert status("argsort", x, {"out": np.array([1, 2, 0])}, stable=True) == "wrong"
    running = [{"out": np.float32([5, 5, 5]), "indices": np.array(each)} for each in ([0, 0, 0], [0, 2, 2])]
    assert [status("cummax", x, each) for each in running] == ["pass", "wrong"]


@pytest.mark.parametrize(
    ("name", "upstream", "attributes", "right", "wrong"),
    [
        (
            "amax",
            6,
            {},
            [[6, 0, 0], [0, 0, 6], [2, 0, 4]],
            [[6, 0, 6], [7, 0, -1], [2, 2, 2], [np.nan, 0, 6]],
        ),
        ("median", -6, {}, [[-3, 0, -3], [0, 0, -6]], [[0, -6, 0], [3, 0, 3], [0, 0, 0]]),
        ("norm", 6, {"p": np.inf}, [[2, -2, 2], [0, -6, 0]], [[2, 2, 2], [6, -6, 6]]),
        ("sort", [1, 2, 4], {}, [[2, 1, 4], [4, 1, 2], [3, 1, 3]], [[1, 2, 4], [6, 1, 0]]),
        ("cummax", [1, 2, 4], {}, [[7, 0, 0], [3, 0, 4]], [[1, 2, 4], [3, 0, 7], [-1, 0, 8]]),
    ],
)
def test_ties_may_share_a_gradient_but_not_make_or_lose_any(name, upstream, attributes, right, wrong):
    x = np.float32([5, -5, 5])
    found = [status(name, x, {"x.grad": np.float32(each)}, upstream, **attributes) for each in right + wrong]
    assert found == ["pass"] * len(right) + ["wrong"] * len(wrong)


def test_a_product_has_its_gradient_at_any_zeros():
    for row in itertools.product([0, 2, -3], repeat=3):
        slopes = np.float32([np.prod(np.delete(row, at)) for at in range(3)])
        assert status("prod", np.float32(row), {"x.grad": slopes}, 1) == "pass"
        assert status("prod", np.float32(row), {"x.grad": slopes + 1}, 1) == "wrong"


@pytest.mark.parametrize(
    ("x", "right", "wrong"),
    [
        (np.int8([100, 100]), [np.int8(-56), np.int32(200), np.int64(200)], [np.int64(-56), np.float32(200)]),
        (np.int64([2**53, 1]), [np.int64(2**53 + 1)], [np.int64(2**53), np.int32(1)]),
        (np.array([True, True]), [np.int32(2), np.int64(2)], [np.True_, np.int64(1)]),
    ],
)
def test_a_sum_of_integers_may_widen_and_must_be_exact(x, right, wrong):
    found = [status("sum", x, {"out": np.asarray(each)}) for each in right + wrong]
    assert found == ["pass"] * len(right) + ["wrong"] * len(wrong)


def test_the_reference_kernels_take_one_axis_of_floats():
    op = ENTRIES["sum"][0]
    covered = {
        (dtype, axis)
        for dtype, axis in itertools.product(op.dtypes, (0, (0, 1)))
        if reference.covers(tailored(op, "made", dtype, attributes={"axis": axis}))
    }
    assert covered == {("float32", 0), ("float16", 0), ("bfloat16", 0)}
