import itertools

import numpy as np
import pytest

from opcheck.core.case import Case
from opcheck.core.dtypes import F64
from opcheck.core.expectation import Precision
from opcheck.core.report import Status
from opcheck.ops.layers import convolution
from opcheck.ops.layers.einsum import EINSUM
from opcheck.ops.layers.maxima import maxima, maxima_gradient
from opcheck.ops.layers.windows import Slide, Windows

DOUBLE = Precision((F64,), F64, F64)
OVERLAPPING = Windows.sliding((4, 5), [Slide(3, 2, 1), Slide(2)])


def passes(expectation, got):
    with np.errstate(all="ignore"):
        return expectation.check("out", got, DOUBLE).status is Status.PASS


@pytest.mark.parametrize("seed", range(12))
def test_a_convolution_is_the_plain_loop_over_its_definition(seed):
    rng = np.random.default_rng(seed)
    kernel, stride, dilation = rng.integers(1, 4, (3, 2))
    padding, groups = rng.integers(0, 3, 2), seed % 2 + 1
    x, weight = rng.normal(size=(2, 4, 7, 8)), rng.normal(size=(6, 4 // groups, *kernel))
    window = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    out = convolution.forward(x, weight, None, **window)["out"].value

    padded = np.pad(x, [(0, 0), (0, 0), *((each, each) for each in padding)])
    spans = (kernel - 1) * dilation + 1
    tops, lefts = (range(0, padded.shape[2 + at] - spans[at] + 1, stride[at]) for at in (0, 1))
    expected = np.zeros((2, 6, len(tops), len(lefts)))
    for own, (row, top), (column, left) in itertools.product(range(6), enumerate(tops), enumerate(lefts)):
        group = np.split(padded, groups, 1)[own * groups // 6]
        patch = group[..., top : top + spans[0] : dilation[0], left : left + spans[1] : dilation[1]]
        expected[:, own, row, column] = (patch * weight[own]).sum((1, 2, 3))
    np.testing.assert_allclose(out, expected, atol=1e-12, strict=True)


def test_ceil_mode_stops_at_the_first_window_that_reaches_the_end_or_would_start_past_the_input():
    for size, kernel, stride, padding in itertools.product(range(4, 10), range(1, 5), range(1, 6), range(3)):
        if 2 * padding <= kernel:
            starts = [-padding]
            while starts[-1] + kernel < size + padding and starts[-1] + stride < size:
                starts.append(starts[-1] + stride)
            assert Slide(kernel, stride, padding).count(size, ceil_mode=True) == len(starts)


def tied_maxima(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 3, (2, 2, *OVERLAPPING.plane)).astype(float)
    taps = OVERLAPPING.gather(x, -np.inf)
    return rng, x, taps == taps.max(-1, keepdims=True)


@pytest.mark.parametrize("seed", range(5))
def test_equal_maxima_may_share_a_gradient_in_any_way_but_must_keep_its_total(seed):
    rng, x, tied = tied_maxima(seed)
    upstream = rng.uniform(1, 2, (2, 2, *OVERLAPPING.counts))
    expectation = maxima_gradient(OVERLAPPING, upstream, x)

    def shared(weights):
        return OVERLAPPING.scatter(weights * OVERLAPPING.flat(upstream)[..., None])

    def whole(weights):
        return weights / weights.sum(-1, keepdims=True)

    assert passes(expectation, shared(whole(tied)))
    assert passes(expectation, shared(whole(tied * rng.uniform(size=tied.shape))))
    assert not passes(expectation, shared(tied))
    assert not passes(expectation, shared(tied * (tied.sum(-1, keepdims=True) == 1)))
    assert not passes(expectation, shared(whole(OVERLAPPING.inside)))


def test_an_index_may_be_that_of_any_maximum_in_its_own_window():
    _, x, tied = tied_maxima(0)
    expectation = maxima(OVERLAPPING, x, return_indices=True)["indices"]
    last = OVERLAPPING.shaped(np.where(tied, OVERLAPPING.table, -1).max(-1))
    assert (last != expectation.value).any()
    assert passes(expectation, last)
    assert not passes(expectation, last[..., ::-1])


@pytest.mark.parametrize("name", [*EINSUM.variants, *EINSUM.rare_variants])
def test_an_equation_means_what_it_does_to_numpy(name):
    case = Case(EINSUM, name, {**EINSUM.variants, **EINSUM.rare_variants}[name](EINSUM.setup(F64)))
    arrays = case.arrays()
    expected = np.einsum(case.attributes["equation"], *arrays.values())
    assert passes(case.expect(arrays)["out"], np.asarray(expected))
