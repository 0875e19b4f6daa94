"""False alarms of the speed check: one framework, timed against itself.

python -m benchmarks.gpu_timing_noise --target torch --python PATH [--device cuda] [--runs N]
"""

import argparse
import statistics
import sys
import time

from opcheck.running.launch import Launch
from opcheck.running.speed import measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", required=True)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()

    launch, started = Launch(arguments.target, arguments.python, arguments.device), time.monotonic()
    timings = [timing for _ in range(arguments.runs) for timing in measure(launch, launch)]
    print(f"{sum(timing.slowed for timing in timings)} false alarms in {len(timings)} timings")
    print(f"median noise {statistics.median(timing.noise for timing in timings):.0%}")
    print(f"{(time.monotonic() - started) / arguments.runs:.0f} s a run")


if __name__ == "__main__":
    main()
