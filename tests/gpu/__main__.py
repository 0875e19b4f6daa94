"""Proves a GPU host: `python -m tests.gpu FOLDER`. Run it again, and it goes on where it stopped."""

import argparse
import math
import signal
import sys
from pathlib import Path

from opcheck.gpu.remote import open_device
from opcheck.suite import suite_version
from tests.gpu.hardware import find_gpu
from tests.gpu.report import report
from tests.gpu.stages import STAGES, steps_for
from tests.gpu.steps import Journal, Status


def main(argv=None):
    parser = argparse.ArgumentParser(prog="python -m tests.gpu", description=__doc__)
    add = parser.add_argument
    add("folder", nargs="?", type=Path, default=Path("gpu-results"), help="for the results, as they come")
    add("--python", default=sys.executable, metavar="PATH", help="an interpreter that has PyTorch")
    add("--stage", action="append", choices=STAGES, help="only this stage; may be repeated")
    add("--minutes", type=float, default=math.inf, help="stop after this long")
    add("--again", action="store_true", help="also run the steps that failed before")
    add("--size", type=int, default=512, metavar="MIB", help="of each tensor that is timed")
    options = parser.parse_args(argv)

    backend, reason = find_gpu()
    if not backend:
        parser.exit(2, f"{reason}\n")
    with open_device(backend, {}) as device:
        target = device.target
    host = f"{target.name} ({target.architecture}), suite {suite_version()}"
    try:
        journal = Journal(options.folder.absolute(), host, 60 * options.minutes)
    except OSError as error:
        parser.exit(2, f"Cannot write to {options.folder}: {error.strerror}.\n")

    steps = steps_for(backend, target.architecture, options.python, options.size)
    chosen = [step for step in steps if step.stage in (options.stage or STAGES)]
    saved = journal.folder / "report.md"
    try:
        for step, result in journal.run(chosen, options.again):
            print(f"{step}: {result.status} in {result.seconds:.0f} s. {result.summary}", file=sys.stderr)
            saved.write_text(report(journal, steps), "utf-8")
    except KeyboardInterrupt:
        pass
    saved.write_text(text := report(journal, steps), "utf-8")
    print(text)
    return any((result := journal.result(step)) is None or result.status == Status.FAILED for step in chosen)


if __name__ == "__main__":
    for ending in (signal.SIGTERM, signal.SIGHUP):  # or the running step would stay, and hold the GPU
        signal.signal(ending, signal.default_int_handler)
    sys.exit(main())
