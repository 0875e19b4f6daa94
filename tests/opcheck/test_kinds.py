"""Each kind of case catches the fault that it is there for, and passes the right answers."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opcheck.core import fills
from opcheck.core.bound import Close, Exact
from opcheck.core.choices import OneOf
from opcheck.core.dtypes import F32
from opcheck.core.expectation import Precision
from opcheck.core.judge import judge
from opcheck.core.selection import Selection
from opcheck.suite import find, select

SINGLE = Precision((F32,), F32, F32)


def statuses(op, implementation):
    """Of the quick cases in float32 and int32, by direction, type and name, where it gives every output."""
    found = {}
    for case in select(Selection(ops=(op,), keyword="32/")):
        arrays = case.arrays()
        with np.errstate(all="ignore"):
            outputs = implementation(**arrays, **case.attributes)
        outputs = {name: np.asarray(each) for name, each in outputs.items()}
        if case.expect(arrays).keys() <= outputs.keys():
            found[case.id.partition("/")[2]] = judge(case, arrays, outputs, "eager").status
    return found


def failing(op, implementation):
    return {name for name, status in statuses(op, implementation).items() if status.fails}


def relu(slope_at_zero):
    def call(x, upstream=np.float32(1)):  # noqa: B008
        slope = np.where(x == 0, slope_at_zero(x), x > 0).astype(np.float32)
        return {"out": np.maximum(x, 0), "x.grad": upstream * slope}

    return call


@pytest.mark.parametrize("slope", [0, 0.5, 1])
def test_any_slope_between_the_two_sides_is_right_at_a_kink(slope):
    assert failing("relu", relu(lambda x: slope)) == set()


@pytest.mark.parametrize("slope", [-0.5, 2, np.nan])
def test_no_other_is(slope):
    assert "backward/float32/zeros-and-ties" in failing("relu", relu(lambda x: slope))


def test_a_tail_must_follow_the_convention_of_its_body():
    in_tail = relu(lambda x: np.arange(x.size).reshape(x.shape) >= x.size // 16 * 16)
    assert failing("relu", in_tail) == {"backward/float32/body-and-tail"}


def test_a_formula_that_overflows_on_its_way_fails_in_the_hundreds():
    def sigmoid(x, upstream=np.float32(1)):  # noqa: B008
        power = np.exp(-x.astype(np.float32))
        return {"out": 1 / (1 + power), "x.grad": upstream * power / (1 + power) ** 2}

    assert failing("sigmoid", sigmoid) == {"backward/float32/hundreds"}


def test_a_minimum_by_negation_fails_on_the_smallest_integer():
    def minimum(x, y, upstream=None):
        dtype = np.result_type(x, y)
        return {"out": -np.maximum(-x, -y).astype(np.float32 if dtype.kind == "f" else dtype)}

    assert "forward/int32/special-pairs" in failing("minimum", minimum)
    assert statuses("minimum", minimum)["forward/int32/basic"] == "pass"


def test_an_output_that_keeps_the_first_operands_type_fails_on_mixed_ones():
    def add(x, y, upstream=None):
        return {"out": (x + y).astype(getattr(x, "dtype", None) or y.dtype)}

    assert failing("add", add) == {
        "forward/float32/x-in-int32",
        "forward/int32/x-in-int8",
        "forward/float32/x-is-0.375-with-int32",
        "forward/float32/y-is-0.375-with-int32",
    }


def test_a_power_of_integers_through_floats_loses_its_last_digits():
    def power(x, y, upstream=None):
        return {"out": np.float_power(x, y).astype(np.float32).astype(np.result_type(x, y))}

    assert "forward/int32/whole-power" in failing("pow", power)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int32"])
def test_two_operands_meet_in_every_pair_of_special_values(dtype):
    x, y = (each.ravel().tolist() for each in find(f"add/forward/{dtype}/special-pairs").arrays().values())
    values = set(map(repr, x))
    assert len(values) == fills.SPECIALS
    assert set(zip(map(repr, x), map(repr, y), strict=True)) == set(product(values, values))


def test_no_integer_is_divided_by_zero():
    for case in select(Selection("full", ops=("floor_divide", "remainder", "fmod"), keyword="int")):
        divisor = {**case.arrays(), **case.attributes}["y"]
        assert np.asarray(divisor).dtype.kind == "f" or np.all(divisor != 0), case.id


@given(st.floats(-4, 4, width=32), st.floats(0, 2, width=32))
def test_leeway_widens_the_bound_by_itself_and_no_more(offset, leeway):
    expected = Close(np.array([8.0]), np.array([0.0]), leeway=leeway)
    passes = expected.check("out", np.float32([8 + offset]), SINGLE).status == "pass"
    assert passes == (abs(offset) <= leeway) or abs(abs(offset) - leeway) < 1e-5


@pytest.mark.parametrize(
    ("got", "status"), [([1, 2], "pass"), ([2, 1], "pass"), ([1, 1], "wrong"), ([1, 2, 2], "wrong")]
)
def test_one_of_several_answers_is_enough(got, status):
    either_order = OneOf(
        Exact(np.array([1.0, 2.0])), lambda got: Exact(np.array([1.0, 2.0] if got[0] == 1 else [2.0, 1.0]))
    )
    assert either_order.check("out", np.float32(got), SINGLE).status == status
