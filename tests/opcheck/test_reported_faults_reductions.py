"""Reported faults of reductions: the oracle gives the right value, and the reported one is wrong."""

import numpy as np
import pytest

from opcheck.core.dtypes import F16, F32
from opcheck.core.judge import precision_of
from opcheck.core.tailored import tailored
from opcheck.ops import LOG_SOFTMAX, MEAN, SOFTMAX


def statuses(op, dtype, x, right, reported):
    """Of the right value and of the reported one, once the oracle is seen to give the first."""
    inputs = {"x": np.asarray(x, dtype.numpy)}
    case = tailored(op, "reported", dtype, shape=inputs["x"].shape)
    expected = case.expect(inputs)["out"]
    np.testing.assert_allclose(expected.value, right, rtol=1e-7, atol=1e-30)
    precision = precision_of(case, inputs, "out", "eager")
    with np.errstate(all="ignore"):
        return [
            expected.check("out", np.asarray(each, dtype.numpy), precision).status
            for each in (right, reported)
        ]


@pytest.mark.parametrize("width", [8, 16, 32])
def test_softmax_of_a_row_with_one_nan_is_all_nan(width):
    x = np.where(np.arange(width) == 3, np.nan, 1)
    assert statuses(SOFTMAX, F32, x, [np.nan] * width, [1 / width] * width) == ["pass", "wrong"]


def test_log_softmax_is_not_clamped():
    assert statuses(LOG_SOFTMAX, F32, [0, -100], [0, -100], [0, -64]) == ["pass", "wrong"]


def test_the_mean_of_16_million_tenths_is_a_tenth():
    x = np.broadcast_to(np.float32(0.1), 2**24)
    assert statuses(MEAN, F32, x, 0.1, 0.09829) == ["pass", "wrong"]


def test_a_float16_mean_fits_where_its_sum_does_not():
    assert statuses(MEAN, F16, [100] * 4096, 100, np.inf) == ["pass", "wrong"]
