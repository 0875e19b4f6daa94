"""From `opwatch serve --sample` in an empty home to the moment when each feature has something to show.

Beside the clock it gives the processor time of all the server's processes, which a busy host changes less.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

_OPEN = (
    "dashboard_pullrequest AS pull JOIN dashboard_change AS change ON change.id = current_id "
    "AND state = 'open'"
)
_TIP = "SELECT change_id FROM dashboard_placement ORDER BY position DESC LIMIT 1"
MILESTONES = {
    "Triage: findings and a follow-up": "SELECT 1 FROM triage_standing, triage_followup WHERE findings",
    "Splits: parts": "SELECT 1 FROM splits_split WHERE state = 'done'",
    "Splits: the part that breaks an op": "SELECT 1 FROM splits_trace WHERE state = 'done'",
    "Splits: every step proven": "SELECT 1 FROM splits_proof WHERE state = 'done'",
    "Verdicts: a regression": f"SELECT 1 FROM {_OPEN} WHERE verdict = 'regression'",
    "Verdicts: every open pull request": f"SELECT sum(verdict = 'pending') = 0 FROM {_OPEN}",
    "Verdicts: the whole history": "SELECT sum(verdict = 'pending') = 0 FROM dashboard_change",
    "Coverage: results of the branch": (
        f"SELECT verdict != 'pending' FROM dashboard_change WHERE id = ({_TIP})"
    ),
}


def processor_seconds(pid: int) -> float:
    """Of the process and all its descendants, with those that have ended."""
    total = 0.0
    with suppress(OSError):
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[11:15]
        total += sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(processor_seconds(int(child)) for child in children.read_text().split())
    return total


def measure(home: Path, most_seconds: float) -> list[str]:
    """Prints the milestones as they are reached, and gives those that were not."""
    command = [sys.executable, "-m", "opwatch", "serve", "--sample", "--port", "0"]
    awaited, started = dict(MILESTONES), time.monotonic()

    def reached(milestone: str) -> None:
        spent = processor_seconds(server.pid)
        print(f"{time.monotonic() - started:5.0f} s {spent:5.0f} CPU-s  {milestone}", flush=True)

    env = os.environ | {"OPWATCH_HOME": str(home)}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            server.stdout.readline()
            reached("The address is printed")
            with closing(sqlite3.connect(home / "opwatch.sqlite3", timeout=60)) as database:
                while awaited and server.poll() is None and time.monotonic() - started < most_seconds:
                    for milestone, query in list(awaited.items()):
                        if any(answer for (answer,) in database.execute(query).fetchall()):
                            reached(milestone)
                            del awaited[milestone]
                    time.sleep(0.5)
        finally:
            server.terminate()
    return list(awaited)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="when to give up (default: 600)")
    parser.add_argument("--keep", metavar="HOME", type=Path, help="a new folder to use, and to leave behind")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if missed := measure(options.keep or Path(scratch), options.seconds):
            sys.exit(f"Not reached: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
