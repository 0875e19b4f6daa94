"""Confirms each failing case of the quick tier by running its repro script in a fresh interpreter.

python benchmarks/suite_repro.py paddle /path/to/python [--mode onednn] [--path CHECKOUT]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from opcheck.core.expectation import Finding
from opcheck.core.report import Status
from opcheck.core.selection import Selection
from opcheck.running.framework import open_framework
from opcheck.running.launch import Launch
from opcheck.running.repro.script import script
from opcheck.running.repro.shrink import shrink
from opcheck.running.session import examine
from opcheck.suite import select


def is_confirmed(launch: Launch, text: str, finding: Finding) -> bool:
    """The script must fail for the case's own reason, not just fail."""
    with tempfile.NamedTemporaryFile("w", suffix=".py", encoding="utf-8") as file:
        print(text, file=file, flush=True)
        try:
            result = subprocess.run(
                [launch.python, "-I", "-B", file.name], capture_output=True, timeout=launch.case_timeout
            )
        except subprocess.TimeoutExpired:
            return finding.status is Status.TIMEOUT
    if finding.status is Status.CRASH:
        return result.returncode < 0
    raised = "AssertionError" if finding.status is Status.WRONG else finding.message.partition(":")[0]
    return result.returncode == 1 and f"\n{raised}".encode() in result.stderr


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target")
    parser.add_argument("python")
    parser.add_argument("--mode", default="eager")
    parser.add_argument("--path", action="append", default=[], type=Path)
    arguments = parser.parse_args()
    launch = Launch(arguments.target, arguments.python, mode=arguments.mode, paths=tuple(arguments.path))
    confirmed = []
    with open_framework(launch) as framework:
        for case in select(Selection()):
            finding, _ = examine(framework, case)
            if finding.status.fails:
                small, finding = shrink(case, finding, lambda each: examine(framework, each)[0])
                text = script(launch, small, finding)
                confirmed.append(is_confirmed(launch, text, finding))
                outcome = "confirmed" if confirmed[-1] else "NOT CONFIRMED"
                print(f"{outcome}: {case.id} at {small.setup.shape}, {len(text)} characters", flush=True)
    print(f"{sum(confirmed)} of {len(confirmed)} failing cases confirmed")
    return not all(confirmed)


if __name__ == "__main__":
    sys.exit(main())
