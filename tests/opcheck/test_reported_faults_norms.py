"""Public reports on norms and attention: the oracle has the right value, and calls the reported one wrong."""

from dataclasses import replace

import numpy as np
import pytest

from opcheck.core.dtypes import BF16, F32
from opcheck.core.judge import judge
from opcheck.core.selection import Selection
from opcheck.running.session import run_suite
from opcheck.suite import find
from tests.opcheck.test_frameworks import launch_of

CRASH = "group_norm/backward/float32/channels-last-image-frozen-x"


def status(case, inputs, **outputs):
    return judge(case, inputs, outputs, "eager").status


def test_a_channels_last_group_norm_keeps_its_variance_beside_a_large_mean():
    case = find("group_norm/forward/float32/channels-last-image-large-mean+no-optional-inputs")
    case = replace(case, setup=replace(case.setup, attributes={**case.attributes, "groups": 1}))
    inputs = {"x": np.float32(1000 + np.arange(8) / 10).reshape(1, 2, 2, 2).transpose(0, 2, 3, 1)}
    right = np.float32(case.expect(inputs)["out"].value)
    assert right.max() == pytest.approx(1.527, abs=1e-3)
    assert status(case, inputs, out=right) == "pass"
    assert status(case, inputs, out=right * (np.float32(1.4) / right.max())) == "wrong"


def test_its_parameters_have_gradients_when_x_needs_none():
    case = find(CRASH)
    x, upstream = np.random.default_rng(0).normal(size=(2, 2, 3, 3, 6)).astype(np.float32)
    inputs = {"x": x, "weight": np.ones(6, np.float32), "bias": np.zeros(6, np.float32), "upstream": upstream}
    groups, axes = x.reshape(2, 9, 2, 3), (1, 3)
    unit = (groups - groups.mean(axes, keepdims=True)) / np.sqrt(groups.var(axes, keepdims=True) + 2**-17)
    right = {
        "weight.grad": (upstream * unit.reshape(x.shape)).sum((0, 1, 2)),
        "bias.grad": upstream.sum((0, 1, 2)),
    }
    assert case.expect(inputs).keys() == right.keys()
    assert status(case, inputs, **right) == "pass"
    assert status(case, inputs) == "wrong"


def test_on_pytorch_that_crash_costs_one_case():
    report = run_suite(launch_of("torch"), Selection(keyword="group_norm/backward/float32"))
    if not report.framework_version.startswith("2.13.0"):
        pytest.skip("the crash was reported against 2.13.0")
    ids = [case.id for case in report.cases]
    assert [case.id for case in report.cases if case.status in ("crash", "skipped", "timeout")] == [CRASH]
    assert report.cases[ids.index(CRASH) + 1].status == "pass"


@pytest.mark.parametrize("dtype", [BF16, F32])
def test_a_row_of_one_element_gives_its_bias(dtype):
    case = find(f"layer_norm/forward/{dtype}/one-large-element")
    x, weight, bias, reported = np.array([[1e6], [2], [3], [11]]).astype(dtype.numpy)
    inputs = {"x": x, "weight": weight, "bias": bias}
    assert case.expect(inputs)["out"].value.tolist() == [3]
    assert status(case, inputs, out=bias) == "pass"
    assert status(case, inputs, out=reported) == "wrong"


@pytest.mark.parametrize("keys", [4, 16])
def test_a_nan_query_attends_to_nan(keys):
    case = find(f"scaled_dot_product_attention/forward/float32/nan-at-width-{keys}")
    query, ones = np.full((1, 1, 1, 8), np.nan, np.float32), np.ones((1, 1, keys, 8), np.float32)
    inputs = {"query": query, "key": ones, "value": ones}
    assert np.isnan(case.expect(inputs)["out"].value).all()
    assert status(case, inputs, out=query) == "pass"
    assert status(case, inputs, out=np.zeros_like(query)) == "wrong"
