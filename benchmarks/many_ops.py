"""The server with 300 generated ops against 29: memory for the full tier, and each page's time.

    python -m benchmarks.many_ops [--ops 300]

Each generated op has the cases of one of the suite's under another name. No framework is run: a stand-in
for a runner sends made-up results through the runner protocol.
"""

import argparse
import json
import math
import tempfile
from collections import defaultdict
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from benchmarks.pages import python
from benchmarks.pages_story import story
from opcheck.core import report_json
from opcheck.core.report import Status
from opcheck.core.selection import Selection, Tier
from opcheck.suite import select
from runner.protocol import Ending, Outcome

FEW = 29
ROUNDS = 3
"""The two sizes take turns, and each page's best round counts, since a machine's speed drifts."""
SERVER = "import django, sys; django.setup(); from benchmarks import many_ops_server as it; it.{}()"


def write_results(folder: Path, ops: int) -> int:
    """For each tier, a report and one in which 20 cases broke. Gives the full tier's number of cases."""
    for tier in (Tier.QUICK, Tier.FULL):
        by_op = defaultdict(list)
        for case in select(Selection(tier)):
            by_op[case.op.name].append(case.id.partition("/")[2])
        models = zip(range(ops), cycle(list(by_op.items())[:FEW]))
        ids = [f"{op}{f'_{n}' * (n >= FEW)}/{rest}" for n, (op, own) in models for rest in own]
        sound = next(story(ids, [], seed=0)).report
        broken = set([case.id for case in sound.cases if case.status is Status.PASS][:20])
        cases = tuple(
            replace(each, status=Status.WRONG) if each.id in broken else each for each in sound.cases
        )
        for name, report in (("sound", sound), ("broken", replace(sound, cases=cases))):
            digests = {case.op: "generated" for case in report.cases}
            outcome = Outcome(ending=Ending.DONE, report=report_json.dumps(report), digests=digests)
            (folder / f"{tier}-{name}.json").write_text(outcome.model_dump_json())
    return len(ids)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--ops", type=int, default=300)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the databases for the next time")
    options = parser.parse_args()
    times: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(lambda: math.inf))
    with tempfile.TemporaryDirectory() as scratch:
        for ops in (FEW, options.ops) * ROUNDS:
            home = (options.keep or Path(scratch)) / str(ops)
            if not home.exists():
                home.mkdir(parents=True)
                cases = write_results(home, ops)
                megabytes = (home / "full-sound.json").stat().st_size / 1e6
                judged = python(home, "", "-c", SERVER.format("judge")).splitlines()[-1]
                print(f"{ops} ops: a full tier has {cases:,} cases and {megabytes:.0f} MB. {judged}")
            for name, median in json.loads(python(home, "", "-c", SERVER.format("time_pages"))).items():
                times[name][ops] = min(times[name][ops], median)
    print(f"\n{'Median ms of CPU':<28}{FEW:>6}{options.ops:>6}{'ratio':>7}")
    for name, own in times.items():
        print(f"{name:<28}{own[FEW]:6.0f}{own[options.ops]:6.0f}{own[options.ops] / own[FEW]:7.1f}")


if __name__ == "__main__":
    main()
