"""Verdicts, probes and queues while a crowd crawls a large repository's pages.

    OPWATCH_HOME=HOME opwatch ingest PADDLE-CLONE --branch develop
    python -m benchmarks.crowd HOME [--production]

HOME is only read. A copy is served on loopback, by `opwatch serve` or by docker-compose.yml's processes with
PostgreSQL and Redis. Commits that break and mend a toy framework are pushed to a second repository, first in
calm and then under the crowd, which shares the machine. Exits 1 if a target is missed.
"""

import argparse
import itertools
import random
import re
import shutil
import statistics
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.crawler import Crawler
from tests import toy
from tests.opwatch.conftest import Installation
from tests.repos import Repo
from tests.stack import Stack

SETTINGS = {"OPWATCH_FETCH_SECONDS": "1", "OPWATCH_HTTPS_ONLY": "0"}
BOUNDS = {
    "task_age_seconds verdicts": 30,
    "task_age_seconds background": 120,  # it gives way, but a queue that stood still would pass this
    "visitor_jobs": 30,  # a crawler gets 20 places, and requests that come together may each take the last
    "runs_queued": 10,
}
Times = dict[str, list[float]]


@dataclass(frozen=True)
class Server:
    url: str
    query: Callable[[str], list[Any]]


@contextmanager
def served(home: Path, folder: Path, repo: Repo) -> Iterator[Server]:
    installation = Installation(folder)
    shutil.copytree(home, folder / "home")
    installation.ingest_toy(repo)
    process = installation.start("serve", "--port", "0", **SETTINGS)
    try:
        [url] = re.findall(r"http://[\d.:]+", process.stdout.readline())
        yield Server(url, installation.query)
    finally:
        process.terminate()
        process.wait()


@contextmanager
def in_production(home: Path, folder: Path, repo: Repo) -> Iterator[Server]:
    installation = Installation(folder)
    shutil.copytree(home, folder / "home")
    installation.ingest_toy(repo)
    installation.run("backup", folder / "backup.zip").check_returncode()
    with Stack(folder, **SETTINGS) as stack:
        stack.run("restore", folder / "backup.zip").check_returncode()
        for cache in home.glob("scan-cache.sqlite3"):
            shutil.copy(cache, folder / "volumes" / "server")
        stack.up()
        stack.start("runner", OPWATCH_RUNNER_SANDBOX="")
        yield Server(stack.url, stack.query)


def wait_for_scans(server: Server) -> None:
    """Until its tip has been scanned, a repository's coverage pages only say so, which costs nothing."""
    with httpx.Client(base_url=server.url, trust_env=False, timeout=150) as http:
        for (name,) in server.query("SELECT name FROM dashboard_repository"):
            toy.wait_for(lambda name=name: http.get(f"/r/{name}/coverage/").status_code == 200, 900)


def push(server: Server, repo: Repo) -> Iterator[tuple[str, float]]:
    """One commit after another, each with its verdict and the seconds to it. No two share a result."""
    stories = itertools.cycle([("regression", toy.WRONG), ("fixed", "pass")])
    for number, (deserved, fault) in enumerate(stories, 1):
        time.sleep(random.random())  # or each push would meet the same phase of the fetching
        sha = repo.commit(f"Change (#{number})", {"toy.py": f"{toy.source(fault)}\nCHANGE = {number}\n"})
        started = time.monotonic()
        judged = (
            "SELECT verdict FROM dashboard_change JOIN dashboard_commit AS head ON head.id = head_id"
            f" WHERE sha = '{sha}' AND verdict NOT IN ('pending', 'not_run')"
        )
        [(verdict,)] = toy.wait_for(lambda sql=judged: server.query(sql), 600, pause=0.05)
        if verdict != deserved:
            sys.exit(f"#{number} is {verdict}, and should be {deserved}")
        yield verdict, time.monotonic() - started


def by_verdict(pushes: Iterator[tuple[str, float]], seconds: float) -> Times:
    times, deadline = defaultdict[str, list[float]](list), time.monotonic() + seconds
    while time.monotonic() < deadline or len(times) < 2:
        verdict, taken = next(pushes)
        times[verdict].append(taken)
    return times


def costly_addresses(server: Server) -> list[str]:
    """Of old changes all along the history, which links alone would take hours to reach, and the API's."""
    changes = server.query(
        "SELECT name, change.id, sha FROM dashboard_change AS change"
        " JOIN dashboard_commit AS head ON head.id = head_id"
        " JOIN dashboard_repository AS repository ON repository.id = change.repository_id"
        " WHERE name != 'project' AND file_count > 0 ORDER BY change.id"
    )
    drawn = random.Random(0).sample(changes, min(2000, len(changes)))
    return [
        address
        for (name, pk, sha), (_, _, other) in itertools.pairwise(drawn)
        for address in (
            f"/r/{name}/changes/{sha}/",
            f"/r/{name}/splits/{pk}/",
            f"/r/{name}/coverage/?at={sha}",
            f"/r/{name}/coverage/compare/?base={other}&head={sha}",
            f"/api/v1/changes/{pk}/{random.choice(['triage', 'coverage', 'lineage', 'split'])}",
        )
    ]


@contextmanager
def repeating(action: Callable[[], None], pause: float) -> Iterator[None]:
    """Beside the block. An error in it ends the benchmark."""
    stopping = threading.Event()

    def repeat() -> None:
        while not stopping.wait(pause):
            action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    yield
    if not thread.is_alive():
        sys.exit("a probe failed")
    stopping.set()
    thread.join()


@contextmanager
def watching(server: Server) -> Iterator[tuple[list[float], Times]]:
    """Yields the seconds of each /livez, and the readings of each queue."""
    livez: list[float] = []
    queues: Times = defaultdict(list)
    once = httpx.Limits(max_keepalive_connections=0)
    with httpx.Client(base_url=server.url, trust_env=False, timeout=120, limits=once) as http:

        def probe() -> None:
            livez.append(http.get("/livez").raise_for_status().elapsed.total_seconds())

        def scrape() -> None:
            for family in text_string_to_metric_families(http.get("/metrics").raise_for_status().text):
                name = family.name.removeprefix("opwatch_")
                if name == "task_age_seconds":
                    for each in family.samples:
                        queues[f"{name} {each.labels['queue']}"].append(each.value)
                elif name in BOUNDS:
                    queues[name].append(sum(each.value for each in family.samples))

        with repeating(probe, 0.1), repeating(scrape, 3):
            yield livez, queues


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[int(share * (len(values) - 1) + 0.5)]


def report(calm: Times, crowded: Times, livez: list[float], queues: Times, crowd: Crawler) -> list[str]:
    """Returns the targets that were missed."""
    missed = []
    print("Seconds from a push to its verdict")
    for verdict, times in crowded.items():
        usual, median = statistics.median(calm[verdict]), statistics.median(times)
        print(
            f"  {verdict:<11}calm: median {usual:.1f} of {len(calm[verdict])}; crowded: median {median:.1f}"
            f" ({median / usual:.2f}x), worst {max(times):.1f} ({max(times) / usual:.2f}x) of {len(times)}"
        )
        missed += [f"a verdict ({verdict}) took over twice its calm time"] * (max(times) > 2 * usual)
    p99 = percentile(livez, 0.99)
    print(f"/livez, {len(livez):,} times: p99 {1000 * p99:.0f} ms, worst {1000 * max(livez):.0f} ms")
    missed += ["/livez took over 1 s at p99"] * (p99 > 1)
    print("The highest reading in each third of the time")
    for name, values in queues.items():
        thirds = (values[len(values) * n // 3 : len(values) * (n + 1) // 3] for n in range(3))
        print(f"  {name:<30}", *(f"{max(each, default=0):6.0f}" for each in thirds))
    missed += [f"{name} passed {bound}" for name, bound in BOUNDS.items() if max(queues[name]) > bound]
    every = list(itertools.chain(*crowd.seconds.values()))
    print(
        f"The crowd: {len(every):,} requests of {len(crowd.seconds)} kinds, median"
        f" {statistics.median(every):.1f} s, p99 {percentile(every, 0.99):.1f} s; by status",
        dict(sorted(crowd.statuses.items())),
    )
    missed += [f"{address} answered {status}" for address, status in crowd.failures[:10]]
    return missed + ["a request got no reply"] * (0 in crowd.statuses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--production", action="store_true")
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=300, help="of the crowd; the calm has a fifth of it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        repo = Repo.create(folder / "project")
        repo.commit("Start", {"toy.py": toy.source()})
        with (in_production if options.production else served)(options.home, folder, repo) as server:
            wait_for_scans(server)
            pushes = push(server, repo)
            by_verdict(pushes, 10)  # the first verdicts pay for imports and for a baseline
            with watching(server):
                calm = by_verdict(pushes, options.seconds / 5)
            start = ["/", *costly_addresses(server)]
            with Crawler(server.url, options.clients, start) as crowd, watching(server) as (livez, queues):
                crowded = by_verdict(pushes, options.seconds)
    if missed := report(calm, crowded, livez, queues, crowd):
        sys.exit("\n".join(f"Missed: {each}" for each in missed))


if __name__ == "__main__":
    main()
