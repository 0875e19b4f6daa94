"""With a script in compute-sanitizer's place. tests/gpu/test_hardware.py runs the real one."""

import os

import pytest

from opcheck.core.errors import BadInput
from opcheck.running.sanitizer import Sanitizer
from tests.opcheck.toy import create_toy, on_second_case, run_toy, statuses

SCRIPT = """#!/bin/sh
export TOOL=$2
while [ "${1#--}" != "$1" ]; do shift 2; done
echo "========= COMPUTE-SANITIZER" >&2
exec "$@"
"""
OVERRUN = "========= Invalid __global__ read of size 4 bytes\n=========     at 0x70 in total(float *)\n"
RACE = "========= Error: Race reported between Write access at total+0x50\n"


@pytest.fixture
def env(tmp_path):
    (tmp_path / "compute-sanitizer").write_text(SCRIPT)
    (tmp_path / "compute-sanitizer").chmod(0o755)
    return {"PATH": f"{tmp_path}:{os.environ['PATH']}"}


@pytest.mark.parametrize(
    ("tool", "output", "message"),
    [("memcheck", OVERRUN, "read of size 4 bytes at 0x70 in total"), ("racecheck", RACE, "Race reported")],
)
def test_a_finding_fails_the_case_that_it_occurs_in(tmp_path, env, tool, output, message):
    code = on_second_case(f"os.environ['TOOL'] == {tool!r} and sys.stderr.write({output!r})")
    report = run_toy(create_toy(tmp_path, code, device="cuda", sanitize=True, env=env))
    assert statuses(report) == ["pass", "error", "pass"]
    assert message in report.cases[1].message


def test_a_finding_is_seen_however_the_output_is_cut(env):
    for cut in range(len(RACE)):
        sanitizer = Sanitizer("racecheck", env)
        sanitizer.read("========= ERROR SUMMARY: 0 errors\n" + RACE[:cut])
        assert not sanitizer.finding
        sanitizer.read(RACE[cut:])
        assert "Race reported" in sanitizer.finding


def test_it_is_refused_off_cuda(tmp_path, env):
    with pytest.raises(BadInput, match="cuda only"):
        run_toy(create_toy(tmp_path, sanitize=True, env=env))


def test_after_a_fault_on_the_device_the_next_case_gets_a_new_process(tmp_path):
    code = """
    ruined = False
    def before(x):
        global ruined
        ruined |= len(x) == 1
        if ruined:
            raise RuntimeError("CUDA error: an illegal memory access was encountered")
    """
    assert statuses(run_toy(create_toy(tmp_path, code, device="cuda"))) == ["pass", "error", "pass"]
