"""What only a GPU can show, beside the `gpu` parameter of the other modules' tests."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from opcheck.core.errors import BadInput
from opcheck.core.selection import Selection
from opcheck.gpu.selftest import self_test
from opcheck.running.sanitizer import TOOLS, Sanitizer
from opcheck.running.session import run_suite
from tests.opcheck.toy import IDS, create_toy

pytestmark = pytest.mark.gpu

ROOT = Path(__file__).parents[2]
SELF_TEST = """
from opcheck.gpu.cupy_driver import CupyDriver
from opcheck.gpu.device import Device
from opcheck.gpu.selftest import first_fault, trials
driver = CupyDriver("cuda")
driver.cupy.cuda.set_allocator(None)  # in a pool, an overrun looks legal
raise SystemExit(first_fault(Device(driver), trials()) or None)
"""
OVERRUN = """
import cupy
cupy.cuda.set_allocator(None)
poke = cupy.RawKernel('extern "C" __global__ void poke(int* x, long long at) { x[at] = 1; }', "poke")

def before(x):
    poke((1,), (1,), (cupy.empty(4, "int32"), 4 if len(x) == 1 else 0))
    cupy.cuda.runtime.deviceSynchronize()
"""


def sanitizer_for(backend, tool):
    if backend != "cuda":
        pytest.skip("compute-sanitizer is NVIDIA's")
    try:
        return Sanitizer(tool, os.environ)
    except BadInput as error:
        pytest.skip(str(error))


def test_the_self_test_passes(backend):
    assert self_test(backend, {}) == ""


@pytest.mark.parametrize("tool", [*TOOLS, "initcheck", "synccheck"])
def test_compute_sanitizer_finds_nothing_in_the_kernels(backend, tool):
    command = [
        *sanitizer_for(backend, tool).command,
        "--error-exitcode",
        "1",
        sys.executable,
        "-c",
        SELF_TEST,
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]


def test_an_overrun_in_a_framework_fails_its_case_and_no_other(backend, tmp_path):
    sanitizer_for(backend, "memcheck")
    report = run_suite(create_toy(tmp_path, OVERRUN, device="cuda", sanitize=True), Selection(ids=IDS))
    assert [case.status for case in report.cases] == ["pass", "error", "pass"]
    assert "Invalid __global__ write" in report.cases[1].message
