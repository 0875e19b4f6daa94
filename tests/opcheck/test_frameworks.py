"""The suite on real wheels, held against what docs/faults.md says of them."""

import importlib.util
import os
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from opcheck.core.selection import Selection
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite
from runner.devices import cpu
from tests.opcheck.scripts import reproduce
from tests.released.record import read

DOCS = Path(__file__).parents[2] / "docs"
HEADINGS = {"torch": "PyTorch", "paddle": "Paddle"}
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


@pytest.fixture(scope="module", params=HEADINGS)
def launch(request):
    return launch_of(request.param)


@pytest.fixture(scope="module")
def report(launch):
    report = run_suite(launch, Selection())
    assert not report.import_error
    return report


@pytest.fixture(scope="module")
def documented(report):
    """Whether each listed case fails in this version, for those that this CPU supports."""
    section = (
        (DOCS / "faults.md").read_text("utf-8").split(f"## {HEADINGS[report.target]}\n")[1].split("\n## ")[0]
    )
    rows = re.findall(r"^\| `(\S+)` \| (.+?) \|", section, re.MULTILINE)
    version = report.framework_version.partition("+")[0]
    if not any(version in versions for _, versions in rows):
        pytest.skip(f"docs/faults.md does not cover {report.target} {version}")
    supported = {case.id for case in report.cases if case.status != "unsupported"}
    return {id: version in versions for id, versions in rows if id in supported}


def test_the_adapter_never_fails_and_most_cases_pass(report):
    assert [case for case in report.cases if case.status in ("skipped", "crash", "timeout")] == []
    assert sum(case.status == "pass" for case in report.cases) > len(report.cases) / 2


def test_the_documented_faults_are_found_in_their_versions_only(report, documented):
    assert documented
    assert {case.id: case.status.fails for case in report.cases if case.id in documented} == documented


def test_each_case_has_the_status_that_the_last_release_gave_it(report):
    wheel = f"{report.target} {report.framework_version.partition('+')[0]} {cpu().architecture}"
    if not (released := read("statuses").get(wheel)):
        pytest.skip(f"nothing was recorded for {wheel}")
    assert {case.id: case.status for case in report.cases if case.id in released} == released


def test_a_script_shows_a_fault_with_the_framework_alone(launch, documented, tmp_path):
    case = next(id for id, fails in documented.items() if fails)
    _, result = reproduce(tmp_path, case, launch.python, "--target", launch.target)
    assert result.stderr.splitlines()[-1] == "AssertionError"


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
    launch = launch_of(target)
    eager, other = (run_suite(each, Selection(ids=SMOKE)) for each in (launch, replace(launch, mode=mode)))
    assert [case.status for case in other.cases] == ["pass"] * 3
    # Paddle turns autocast off on a CPU.
    if (target, mode) != ("paddle", "amp"):
        assert [case.digest for case in other.cases] != [case.digest for case in eager.cases]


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
    assert [case.status for case in report.cases] == ["unsupported", "pass", "pass"]
    assert Path(report.framework_path).name == "fused_ln.py"
