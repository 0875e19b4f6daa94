"""The server with 300 generated ops against 29: memory for the full tier, and each page's time.

    python -m benchmarks.many_ops [--ops 300]

The server is given a suite of that many ops, spread over the built-in families and filled up with made-up
names. Each op has the case ids of one of the first release's 29, so that only their number differs. No
framework is run: a stand-in for a runner sends made-up results through the runner protocol.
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
from opcheck.core.selection import Tier
from opcheck.ops import OPS
from runner.protocol import Ending, Outcome
from tests.released.record import read

FEW = 29
ROUNDS = 3
"""The two sizes take turns, and each page's best round counts, since a machine's speed drifts."""
SERVER = (
    "import django, opcheck.ops as suite, sys; suite.OPS = [op for op in suite.OPS if op.name in sys.argv];"
    " django.setup(); from benchmarks import many_ops_server as it; it.{}()"
)


def names_of(ops: int) -> list[str]:
    own = min(ops, len(OPS))
    return [OPS[n * len(OPS) // own].name for n in range(own)] + [f"made_up_{n}" for n in range(own, ops)]


def write_results(folder: Path, ops: int) -> int:
    """For each tier, a report and one in which 20 cases broke. Gives the full tier's number of cases."""
    for tier in (Tier.QUICK, Tier.FULL):
        models = zip(names_of(ops), cycle(read("cases")[tier].values()))
        ids = [f"{op}/{id.partition('/')[2]}" for op, model in models for id in model["ids"]]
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


def _serve(home: Path, ops: int, task: str) -> str:
    return python(home, "", "-c", SERVER.format(task), *names_of(ops))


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
                judged = _serve(home, ops, "judge").splitlines()[-1]
                print(f"{ops} ops: a full tier has {cases:,} cases and {megabytes:.0f} MB. {judged}")
            for name, median in json.loads(_serve(home, ops, "time_pages")).items():
                times[name][ops] = min(times[name][ops], median)
    print(f"\n{'Median ms of CPU':<28}{FEW:>6}{options.ops:>6}{'ratio':>7}")
    for name, own in times.items():
        print(f"{name:<28}{own[FEW]:6.0f}{own[options.ops]:6.0f}{own[options.ops] / own[FEW]:7.1f}")


if __name__ == "__main__":
    main()
