"""The suite on real wheels, held against what docs/faults.csv says of them."""

import importlib.util
import os
import re
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from opcheck.core.dtypes import F32
from opcheck.core.selection import Selection
from opcheck.ops import OPS
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite
from opcheck.suite import select
from runner.devices import cpu
from tests import known_faults
from tests.opcheck.scripts import reproduce
from tests.released.record import read

DOCS = Path(__file__).parents[2] / "docs"
DOCUMENTED_ON = "x86_64+avx2"
# No CPU wheel has these, or none without AVX-512.
NO_CPU_KERNEL = re.compile(r"fused_\w+_norm/|geglu/|top_p_sampling/|rope/backward")
SMOKE = (
    "layer_norm/forward/float32/basic",
    "layer_norm/backward/float32/basic",
    "matmul/forward/float32/basic",
)


def launch_of(target):
    variable = f"OPCHECK_TEST_{target.upper()}_PYTHON"
    python = os.environ.get(variable) or (importlib.util.find_spec(target) and sys.executable)
    if not python:
        pytest.skip(f"{target} is not installed here, and {variable} names no interpreter")
    return Launch(target, python, case_timeout=300)


def plainest(op):
    dtype = F32 if F32 in op.dtypes else op.dtypes[0]
    return {
        f"{op.name}/{direction}/{dtype}/basic"
        for direction in ("forward", "backward")[: 1 + bool(op.backward)]
    }


@cache
def report_of(target):
    """PyTorch runs the whole quick tier. Paddle runs what PyTorch lacks, what was released and its faults."""
    ids = ()
    if target == "paddle":
        released = read("cases")["quick"]
        whole = tuple(op.name for op in OPS if op.name in released or "torch" not in op.bindings)
        ids = (*(case.id for case in select(Selection(ops=whole))), *known_faults.cases(target))
        ids += tuple(id for op in OPS for id in plainest(op))
    report = run_suite(launch_of(target), Selection(ids=ids))
    assert not report.import_error
    return report


@pytest.fixture(params=["torch", "paddle"])
def report(request):
    return report_of(request.param)


@pytest.fixture
def as_documented(report):
    """Which kernel a call reaches depends on the version and the processor."""
    version = report.framework_version.partition("+")[0]
    if version != known_faults.VERSIONS[report.target] or cpu().architecture != DOCUMENTED_ON:
        pytest.skip(f"docs/faults.csv does not cover {report.target} {version} on {cpu().architecture}")
    return report


def test_the_adapter_never_fails_and_most_cases_pass(report):
    assert [case for case in report.cases if case.status in ("skipped", "timeout")] == []
    assert sum(case.status == "pass" for case in report.cases) > len(report.cases) / 2


def test_every_oracle_agrees_with_a_real_framework():
    passed = {
        case.id for target in ("torch", "paddle") for case in report_of(target).cases if case.status == "pass"
    }
    directions = {id.rsplit("/", 2)[0] for id in passed}
    unconfirmed = {
        each for op in OPS for id in plainest(op) if (each := id.rsplit("/", 2)[0]) not in directions
    }
    assert [each for each in unconfirmed if not NO_CPU_KERNEL.match(each)] == []


def test_each_documented_fault_is_found(as_documented):
    listed = known_faults.cases(as_documented.target)
    assert listed
    assert set(listed) <= {case.id for case in as_documented.cases if case.status.fails}


def test_each_op_that_fails_has_a_documented_cause(as_documented):
    named = known_faults.ops(as_documented.target)
    assert [case for case in as_documented.cases if case.status.fails and case.op not in named] == []


def test_no_further_case_fails_on_pytorch():
    """An op with one documented cause would excuse any other."""
    report = report_of("torch")
    row = re.search(
        r"^\| PyTorch (\S+) \| \d+ \| (\d+) \|", (DOCS / "figures.md").read_text("utf-8"), re.MULTILINE
    )
    if not report.framework_version.startswith(row[1]) or cpu().architecture != DOCUMENTED_ON:
        pytest.skip("docs/figures.md does not cover this wheel and processor")
    assert sum(case.status.fails for case in report.cases) == int(row[2])


def test_each_case_has_the_status_that_the_last_release_gave_it(report):
    wheel = f"{report.target} {report.framework_version.partition('+')[0]} {cpu().architecture}"
    if not (released := read("statuses").get(wheel)):
        pytest.skip(f"nothing was recorded for {wheel}")
    assert {case.id: case.status for case in report.cases if case.id in released} == released


@pytest.mark.parametrize(
    ("target", "case"),
    [
        ("torch", "layer_norm/backward/bfloat16/many-rows"),
        ("paddle", "group_norm/forward/float32/large-mean"),
        ("jax", "pow/backward/float32/y-is-0"),
    ],
)
def test_a_script_shows_a_fault_with_the_framework_alone(target, case, tmp_path):
    _, result = reproduce(tmp_path, case, launch_of(target).python, "--target", target)
    assert result.stderr.splitlines()[-1] == "AssertionError"


@pytest.mark.parametrize("mode", ["eager", "compiled"])
def test_jax_takes_each_kind_of_tensor_in_both_directions(mode):
    ids = (
        *(f"multiply/backward/{dtype}/basic" for dtype in ("float64", "bfloat16", "complex64")),
        *(f"multiply/backward/float32/{kind}" for kind in ("transposed", "y-is-2", "frozen-x")),
        "sum/forward/uint8/extremes",
        "multiply/forward/float32/subnormal",
    )
    report = run_suite(replace(launch_of("jax"), mode=mode), Selection(ids=ids))
    assert {case.id for case in report.cases if case.status == "pass"} == set(ids[:-1])
    assert not any(case.status.fails for case in report.cases)


@pytest.mark.parametrize(
    ("target", "mode"),
    [
        ("torch", "amp"),
        ("torch", "compiled"),
        ("paddle", "amp"),
        ("paddle", "compiled"),
        ("paddle", "onednn"),
    ],
)
def test_each_mode_runs(target, mode):
    eager = {case.id: case.digest for case in report_of(target).cases}
    other = run_suite(replace(launch_of(target), mode=mode), Selection(ids=SMOKE))
    assert [case.status for case in other.cases] == ["pass"] * 3
    # Paddle turns autocast off on a CPU.
    if (target, mode) != ("paddle", "amp"):
        assert [case.digest for case in other.cases] != [eager[case.id] for case in other.cases]


def test_the_manuals_extension_runs_on_paddle(tmp_path):
    """The real extension needs a GPU, so a module of the same name and signatures stands in."""
    launch = launch_of("paddle")
    example = (DOCS / "adapters.md").read_text("utf-8").split("## A custom extension")[1].split("```")[1]
    (tmp_path / "adapter.py").write_text(example.removeprefix("python"))
    (tmp_path / "fused_ln.py").write_text(
        "def fused_rms_norm(x, scale, epsilon):\n"
        "    invvar = ((x * x).mean(-1) + epsilon).rsqrt()\n"
        "    return x * invvar.unsqueeze(-1) * scale, invvar\n"
    )
    ids = (
        "layer_norm/forward/float32/basic",
        "rms_norm/forward/float32/basic",
        "rms_norm/backward/float32/basic",
    )
    report = run_suite(
        replace(launch, target=str(tmp_path / "adapter.py"), paths=(tmp_path,)), Selection(ids=ids)
    )
    assert [case.status for case in report.cases] == ["pass"] * 3
    assert "layer_norm" in report.inherited
    assert "rms_norm" not in report.inherited
    assert Path(report.framework_path).name == "fused_ln.py"
