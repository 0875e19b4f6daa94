"""Where the time of judging goes, and how many of one repository's changes are judged a second.

    python -m benchmarks.judging [--workers 1 2 3]

Every run reports the whole quick tier, with made-up results. First one process takes a few changes from
report to verdict, and times each step. Then the production stack's workers judge a backlog of stored reports.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import psycopg

from benchmarks.runners import processor_seconds
from tests.stack import Stack

SERVER = "from benchmarks import judging_server as it; it.{}"
UNFINISHED = (
    "SELECT (SELECT count(*) FROM dashboard_check WHERE verdict = 'pending'),"
    " (SELECT count(*) FROM insights_unread)"
)
WARMING = 10
"""Changes for each worker, before the clock starts."""


def judge_backlog(stack: Any, workers: int) -> str:
    """A row of the table."""
    stack.postgres.query("DROP DATABASE opwatch WITH (FORCE)")
    stack.postgres.query("CREATE DATABASE opwatch TEMPLATE backlog")
    with stack.brokers["broker"].client() as broker:
        broker.flushall()
    stack.python(SERVER.format("send_backlog()"))
    names = [f"worker-{workers}-{number}" for number in range(workers)]
    for name in names:
        stack.start(name, service="worker")
    pids = {
        "workers": [stack.processes[name].pid for name in names],
        "database": [stack.postgres.process.pid],
    }

    with psycopg.connect(stack.database_url, autocommit=True) as database:

        def unfinished() -> int:
            return int(sum(database.execute(UNFINISHED).fetchall()[0]))

        def sample_at(most: int) -> tuple[int, float, list[float]]:
            """Once no more than so many changes are without their verdict or their index."""
            while (left := unfinished()) > most:
                assert all(stack.processes[name].poll() is None for name in names), stack.log(names[0])
                time.sleep(0.1)
            return left, time.monotonic(), [sum(map(processor_seconds, own)) for own in pids.values()]

        backlog = unfinished()
        (changes, started, before), (_, ended, after) = sample_at(backlog - WARMING * workers), sample_at(0)
        assert database.execute("SELECT DISTINCT verdict FROM dashboard_check").fetchall() == [("unchanged",)]
    stack.stop(*names)
    spent = "".join(
        f"{1000 * (end - start) / changes:14.0f}" for start, end in zip(before, after, strict=True)
    )
    return f"{workers:7}{changes:9}{changes / (ended - started):10.1f}{spent}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--workers", type=int, nargs="*", default=[1, 2, 3], help="numbers of processes")
    parser.add_argument("--backlog", type=int, default=250, help="changes")
    parser.add_argument("--moved-ops", type=int, default=1, help="whose bits each change moves")
    options = parser.parse_args()
    backlog = options.backlog if options.workers else 0
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), durable=True) as stack:
        stack.run(service="prepare").check_returncode()
        print(stack.python(SERVER.format(f"main({backlog}, {options.moved_ops})")))
        stack.query("VACUUM ANALYZE")
        stack.postgres.query("CREATE DATABASE backlog TEMPLATE opwatch")
        print(f"{'':26}{'ms of CPU for a change':>28}")
        print(f"{'workers':>7}{'changes':>9}{'a second':>10}{'workers':>14}{'PostgreSQL':>14}")
        for workers in options.workers:
            print(judge_backlog(stack, workers), flush=True)


if __name__ == "__main__":
    main()
