"""GELU's limits, and the oracles of what no CPU wheel computes as one op."""

from dataclasses import replace

import numpy as np
import pytest

from opcheck.core.judge import judge
from opcheck.core.selection import Selection
from opcheck.running.session import run_suite
from opcheck.suite import find
from tests.opcheck.test_frameworks import launch_of

COMPOSED = """
EXTENDS = "torch"

def op_geglu(gate, up, approximate):
    return F.gelu(gate, approximate=approximate) * up

def op_rope(x, cos, sin, positions, interleaved):
    turns = torch.complex(cos, sin)[slice(None) if positions is None else positions][..., None, :]
    first, second = (x[..., ::2], x[..., 1::2]) if interleaved else x.chunk(2, -1)
    turned = torch.complex(first, second) * turns
    return torch.stack([turned.real, turned.imag], -1 if interleaved else -2).flatten(-2)
"""


@pytest.mark.parametrize(
    ("first", "got", "status"),
    [
        (np.inf, np.inf, "pass"),
        (np.inf, np.nan, "wrong"),
        (-np.inf, 0, "pass"),
        (-np.inf, np.nan, "pass"),
        (-np.inf, -np.inf, "wrong"),
    ],
)
def test_gelu_keeps_its_limits_at_infinity(first, got, status):
    case, x = find("gelu/forward/float32/infinities"), np.float32([first, 1, 2])
    assert first in case.arrays()["x"]
    assert judge(case, {"x": x}, {"out": np.float32([got, 0.8413447, 1.9544997])}, "eager").status == status


def test_geglu_and_the_gradient_of_rope_agree_with_compositions_of_pytorchs_ops(tmp_path):
    (adapter := tmp_path / "composed.py").write_text(COMPOSED)
    selection = Selection(keyword="/float64/", ops=("geglu", "rope"))
    report = run_suite(replace(launch_of("torch"), target=str(adapter)), selection)
    assert [case.status for case in report.cases] == ["pass"] * 8
