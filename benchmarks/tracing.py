"""What tracing adds to a run, in processor time, and whether it alters a result.

    python -m benchmarks.tracing TARGET --python PYTHON [--clone CHECKOUT --base REV] [-k TEXT] [--op NAME]...

With a checkout, it watches the lines that were edited since REV. Without, it watches the kernels.
"""

import argparse
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from changes.git import Git
from dashboard.coverage.revisions import commit_named
from dashboard.exercised.planning import plan_for
from opcheck.core.report import Report
from opcheck.core.selection import Selection
from opcheck.core.trace import Watch
from opcheck.running.launch import Launch
from opcheck.running.session import run_suite


def timed(launch: Launch, selection: Selection) -> tuple[float, Report]:
    before = sum(os.times()[:4])
    report = run_suite(launch, selection)
    return sum(os.times()[:4]) - before, report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("target")
    parser.add_argument("--python", required=True)
    parser.add_argument("--clone", type=Path)
    parser.add_argument("--base", default="HEAD~")
    parser.add_argument("-k", default="")
    parser.add_argument("--op", action="append", default=[])
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    watch = Watch(kernels=True)
    if options.clone:
        git = Git.open(options.clone)
        watch = plan_for(git, commit_named(git, options.base), commit_named(git, "HEAD")).watch
    selection = Selection(keyword=options.k, ops=tuple(options.op))
    with tempfile.TemporaryDirectory() as cache:
        paths = tuple(filter(None, [options.clone]))
        plain = Launch(options.target, options.python, paths=paths, cache=Path(cache), case_timeout=600)
        timed(plain, selection)  # fills the compile cache
        turns = [
            (timed(plain, selection), timed(replace(plain, watch=watch), selection))
            for _ in range(options.turns)
        ]
    (_, first), (_, traced) = turns[0]
    altered = sum(
        (one.status, one.digest) != (other.status, other.digest)
        for one, other in zip(first.cases, traced.cases, strict=True)
    )
    without, with_trace = (min(turn[side][0] for turn in turns) for side in (0, 1))
    trace = traced.trace
    assert trace
    print(f"{len(first.cases):,} cases, of which {altered} gave other results when traced")
    print(f"{len(trace.lines):,} of {len(watch.places):,} lines ran, and {len(trace.kernels)} kernels")
    print(f"{without:.1f} s plain, {with_trace:.1f} s traced: {with_trace / without - 1:+.0%}")


if __name__ == "__main__":
    main()
