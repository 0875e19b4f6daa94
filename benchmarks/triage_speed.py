"""How long `opwatch triage` takes, from the start of its process, on a branch's latest pull requests."""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from changes.git import Git


def measure(clone: Path, commit: str, home: str) -> tuple[float, float]:
    """Seconds on the clock, and of processor time with git's."""
    command = [sys.executable, "-m", "opwatch", "triage", "--repo", str(clone), f"{commit}^", commit]
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run(command, env=os.environ | {"OPWATCH_HOME": home}, stdout=subprocess.DEVNULL, check=True)
    seconds, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def show(label: str, times: list[tuple[float, float]]) -> None:
    clock, processor = zip(*times, strict=True)
    spread = f"  slowest {max(clock):5.2f} s" if times[1:] else ""
    print(f"{label:<28}{statistics.median(clock):6.2f} s{statistics.median(processor):6.2f} s CPU{spread}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("branch")
    parser.add_argument("large", nargs="*", help="commits to time by themselves, first with no cache")
    parser.add_argument("--count", type=int, default=31)
    options = parser.parse_args()
    first, *rest = Git.open(options.clone).words(
        "rev-list", "--first-parent", "--reverse", f"--max-count={options.count + 1}", options.branch, "--"
    )
    with tempfile.TemporaryDirectory() as home:
        show("no cache", [measure(options.clone, first, home)])
        for label in (f"median of {len(rest)}, not seen before", f"median of {len(rest)}, again"):
            show(label, [measure(options.clone, commit, home) for commit in rest])
    for commit in options.large:
        with tempfile.TemporaryDirectory() as home:
            for label in ("no cache", "again"):
                show(f"{commit[:10]}, {label}", [measure(options.clone, commit, home)])


if __name__ == "__main__":
    main()
