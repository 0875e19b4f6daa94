"""`opwatch ingest` of a clone, beside `git log --first-parent --numstat` of the same branch. Linux only."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def resident_megabytes(pid: int) -> float:
    """Of a process and all its descendants together."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    except OSError:  # it has just ended
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(map(resident_megabytes, map(int, children.split())))


def measure(label: str, command: list[str], env: dict[str, str]) -> float:
    started, peak = time.monotonic(), 0.0
    with subprocess.Popen(
        command, env=os.environ | env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{label} failed")
    seconds = time.monotonic() - started
    print(f"{label:<16}{seconds:7.1f} s{peak:7.0f} MB")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone")
    parser.add_argument("branch")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        git = measure(
            "git log", ["git", "-C", options.clone, "log", "--first-parent", "--numstat", options.branch], {}
        )
        ingest = [sys.executable, "-m", "opwatch", "ingest", options.clone, "--branch", options.branch]
        first = measure("ingest", ingest, {"OPWATCH_HOME": home})
        measure("ingest again", ingest, {"OPWATCH_HOME": home})
    print(f"ingest / git log: {first / git:.2f}")


if __name__ == "__main__":
    main()
