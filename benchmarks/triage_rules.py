"""How often each rule speaks on a branch's merged PRs, and at what cost.

    python -m benchmarks.triage_rules CLONE REVISION [--count 1000] [--skip 0] [--kernels HOME] [--json FILE]

`--kernels` also scans the kernel registry, which `untested-kernel` needs, and keeps its cache in HOME.
`--json` writes each PR's findings, one PR to a line, for reading samples of them.
"""

import argparse
import json
import os
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import repeat
from pathlib import Path

from changes.diffs import Step
from changes.git import Git, text
from changes.history import pull_request_number
from changes.triage.examining import examine
from changes.triage.findings import Untested
from changes.triage.rules import RULES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("revision")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--preset", default="")
    parser.add_argument("--kernels", type=Path)
    parser.add_argument("--json", type=Path, default=Path(os.devnull))
    options = parser.parse_args()
    git = Git.open(options.clone)
    steps = _merged(git, options.revision)[options.skip :][: options.count]
    untested = _untested(git, steps, options.kernels) if options.kernels else repeat(list[Untested]())
    pulls, findings, seconds = Counter[str](), Counter[str](), []
    with options.json.open("w") as output:
        for (head, base), cells in zip(steps, untested, strict=False):
            start = _cpu_seconds()
            found = examine(git, base, head, untested=cells, preset=options.preset)
            seconds.append(_cpu_seconds() - start)
            findings.update(rules := [each.rule for each in found])
            pulls.update({*rules, "any"} if found else ())
            print(json.dumps({"commit": head, "findings": [asdict(each) for each in found]}), file=output)
    for rule in RULES:
        print(f"{rule:24}{findings[rule]:5} findings in {pulls[rule]:4} PRs")
    print(f"{pulls['any']} of {len(steps)} PRs ({pulls['any'] / len(steps):.1%}) get a finding")
    print(
        f"CPU for a PR, git's included: median {statistics.median(seconds):.2f} s, most {max(seconds):.2f} s"
    )


def _merged(git: Git, revision: str) -> list[Step]:
    """Newest first."""
    log = text(git("log", "--first-parent", "--min-parents=1", "--format=%H %P%x00%s", revision, "--"))
    commits = (line.split("\0") for line in log.rstrip("\n").split("\n"))
    return [(shas.split()[0], shas.split()[1]) for shas, subject in commits if pull_request_number(subject)]


def _untested(git: Git, steps: Sequence[Step], home: Path) -> Iterator[list[Untested]]:
    from dashboard.coverage.scanner import Scanner

    home.mkdir(parents=True, exist_ok=True)
    for impact in Scanner(git, home=home).impacts(steps):
        moves = [move for move in impact.added if move.untested] if impact else []
        yield [Untested(move.op, *move.cell[:3], move.site.path, move.site.line) for move in moves]


def _cpu_seconds() -> float:
    return time.process_time() + sum(os.times()[2:4])


if __name__ == "__main__":
    main()
