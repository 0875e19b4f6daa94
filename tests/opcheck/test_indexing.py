import numpy as np
import pytest

from opcheck.core.case import Case
from opcheck.core.dtypes import F64, INT64, INTEGERS, widen
from opcheck.core.expectation import Precision
from opcheck.core.report import Status
from opcheck.core.selection import Selection
from opcheck.ops import ENTRIES
from opcheck.ops.creation.cast import destination, source
from opcheck.suite import select

BY_HAND = {"sum": sum, "mean": np.mean, "prod": np.prod, "amax": max, "amin": min}


def op_named(name):
    return ENTRIES[name][0]


def passes(expectation, got, dtype=F64):
    got = np.array(got, dtype.numpy)
    with np.errstate(all="ignore"):
        return expectation.check("out", got, Precision((dtype,), F64, dtype)).status is Status.PASS


@pytest.mark.parametrize("include_self", [True, False])
@pytest.mark.parametrize("reduce", BY_HAND)
def test_a_reducing_write_is_the_reduction_of_what_meets_in_each_place(reduce, include_self):
    rng = np.random.default_rng(0)
    for size, count in rng.integers(1, 8, (20, 2)):
        x, src, index = rng.normal(size=size), rng.normal(size=count), rng.integers(size, size=count)
        meeting = [[*src[index == at], *[x[at]] * include_self] or [x[at]] for at in range(size)]
        right = np.array([BY_HAND[reduce](terms) for terms in meeting])
        out = op_named("scatter_reduce").forward(
            x=x, index=index, src=src, dim=0, reduce=reduce, include_self=include_self
        )["out"]
        assert passes(out, right)
        assert not passes(out, right * (1 + 1e-9))


def test_either_of_two_writes_to_a_place_may_win_and_nothing_else():
    x, index, src = np.array([1, 2, 3]), np.array([0, 0, 2, 2]), np.array([2**53, 2**53 + 1, 6, 7])
    out = op_named("scatter").forward(x=x, index=index, src=src, dim=0)["out"]
    assert passes(out, [2**53, 2, 7], INT64)
    assert passes(out, [2**53 + 1, 2, 6], INT64)
    assert not passes(out, [2**53 + 2, 2, 7], INT64)
    assert not passes(out, [2**53, 2, 3], INT64)


def test_a_copied_gradient_is_exact_and_only_a_summed_one_may_be_rounded():
    upstream, index = np.array([0.1, 0.2, 0.7]), np.array([0, 0, 2])
    gradient = op_named("gather").backward(upstream=upstream, x=np.zeros(3), index=index, dim=0)["x"]
    assert passes(gradient, [0.3, 0, 0.7])
    assert not passes(gradient, [0.3, 0, np.nextafter(0.7, 1)])
    assert not passes(gradient, [0.2, 0, 0.7])


@pytest.mark.parametrize("name", ["scatter", "index_put", "setitem", "masked_scatter"])
def test_no_gradient_is_asked_of_a_place_that_is_written_twice(name):
    """With an upstream of ones, each write that is judged has then taken a place of its own from `x`."""
    cases = [
        case
        for case in select(Selection(ops=(name,)))
        if len(case.differentiated) == 2 and not case.attributes.get("accumulate")
    ]
    assert cases
    for case in (Case(each.op, each.name, each.setup, seed) for each in cases for seed in range(3)):
        arrays = case.arrays()
        gradients = case.expect(arrays | {"upstream": np.ones_like(arrays["upstream"])})
        assert sum(each.value.sum() for each in gradients.values()) == arrays["x"].size, case.id


def test_a_float_that_is_cast_to_an_integer_fits_it_and_some_need_most_of_its_bits():
    cases = [
        case
        for case in select(Selection(ops=("cast",)))
        if destination(case.setup) in INTEGERS and not source(case.setup).is_integer
    ]
    assert {destination(case.setup) for case in cases} == set(INTEGERS)
    for case in cases:
        x, limits = widen(case.arrays()["x"]), np.iinfo(destination(case.setup).numpy)
        assert limits.min <= x.min(), case.id
        assert limits.max / 2**6 < x.max() < limits.max, case.id
