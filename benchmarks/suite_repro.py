"""Confirms each failing case of a report by running its repro script, unshrunk, in a process of its own.

opcheck run --target paddle --python PYTHON --json > report.json
python benchmarks/suite_repro.py report.json PYTHON [--path CHECKOUT] [--calls FILE]
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from opcheck.core import report_json
from opcheck.core.expectation import Finding
from opcheck.core.report import Status
from opcheck.core.selection import Selection
from opcheck.recorded.cases import RecordedCase
from opcheck.recorded.script import script as recorded_script
from opcheck.running.adapter import read_adapter
from opcheck.running.launch import Launch
from opcheck.running.repro.script import script
from opcheck.running.session import open_session
from opcheck.suite import select_all

# Importing a framework takes far longer than a script, so each is forked from a process that did only that.
FORKING = """
import os, runpy, signal, sys
__import__(sys.argv[1])
for path in sys.argv[2:]:
    if not (child := os.fork()):
        signal.alarm(60)
        for stream in (1, 2):
            os.dup2(os.open(path + ".log", os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
        try:
            runpy.run_path(path)
        except Exception as error:
            print(f"\\n{type(error).__name__}: {error}", flush=True)
            os._exit(1)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""
RAISED = re.compile(r"\w*(?:Error|Exception)\b|$")


def is_confirmed(finding: Finding, status: int, output: str) -> bool:
    """The script must fail for the case's own reason, not just fail."""
    if finding.status in (Status.CRASH, Status.TIMEOUT):
        return status < 0
    raised = "AssertionError" if finding.status is Status.WRONG else RAISED.findall(finding.message)[0]
    return finding.status.fails and status == 1 and f"\n{raised}" in output


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("report", type=Path)
    parser.add_argument("python")
    parser.add_argument("--path", action="append", default=[], type=Path)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--calls", type=Path)
    arguments = parser.parse_args()
    report = report_json.loads(arguments.report.read_bytes())
    launch = Launch(
        report.target, arguments.python, mode=report.mode, paths=tuple(arguments.path), cache=arguments.cache
    )
    failing = tuple(case.id for case in report.cases if case.status.fails)
    cases = (
        select_all(Selection(report.selection.tier, ids=failing), None, arguments.calls) if failing else []
    )
    with tempfile.TemporaryDirectory() as folder, open_session(launch, Selection(), None, None) as session:
        findings = [session.examine(case)[0] for case in cases]
        scripts = [Path(folder, f"{number}.py") for number in range(len(cases))]
        for path, case, finding in zip(scripts, cases, findings, strict=True):
            if isinstance(case, RecordedCase):
                path.write_text(recorded_script(launch, case, finding), "utf-8")
            else:
                path.write_text(script(launch, case, finding), "utf-8")
        package = read_adapter(launch.target).packages[-1]
        env = session.frameworks[0].env | {"PYTHONPATH": ":".join(map(str, launch.paths))}
        statuses = subprocess.check_output([launch.python, "-B", "-c", FORKING, package, *scripts], env=env)
        confirmed = 0
        for path, case, finding, status in zip(scripts, cases, findings, statuses.split(), strict=True):
            output = path.with_suffix(".py.log").read_text("utf-8", "replace")
            if is_confirmed(finding, int(status), output):
                confirmed += 1
            else:
                print(f"NOT CONFIRMED: {case.id}, {finding.status}; exit {int(status)}: {output[-200:]!r}")
    print(f"{confirmed} of {len(cases)} failing cases confirmed")
    return confirmed < len(cases)


if __name__ == "__main__":
    sys.exit(main())
