"""Simulated runners against the production stack: they claim and report over HTTP, and run nothing.

Each report has every case of the tier. The worker judges meanwhile. Exits 1 if a run is leased twice.
"""

import argparse
import hashlib
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from opcheck.core import report_json
from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.selection import Selection, Tier
from opcheck.suite import select
from runner.client import Server
from runner.protocol import Device, Ending, Outcome, Profile
from tests import toy
from tests.repos import Repo
from tests.stack import Stack

DEVICE = Device(name="Simulated", architecture="x86_64")
PROFILE = Profile(
    backend="cpu", devices=[DEVICE], slots=1, environments={"*": "simulated"}, suite="simulated"
)
HEARTBEAT_SECONDS = 5


def whole_outcome(tier: Tier) -> Outcome:
    cases = tuple(
        CaseResult(
            case.id, Status.PASS, digest=hashlib.sha256(case.id.encode()).hexdigest()[:16], seconds=n / 1e4
        )
        for n, case in enumerate(select(Selection(tier)))
    )
    outcome = Outcome(
        ending=Ending.DONE, report=report_json.dumps(Report(cases)), log="A line of the log\n" * 500
    )
    print(f"Reports of {len(cases):,} cases, {len(outcome.report) / 1e3:,.0f} kB each")
    return outcome


def work(server: Server, outcome: Outcome) -> list[str]:
    """The commits that this runner was given."""
    commits, greeted = [], time.monotonic()
    while job := server.claim(DEVICE.architecture):
        commits.append(job.revision.commit)
        # No two are alike, or the server could read one for all.
        own = f'{outcome.report[:-1]},"framework_version":"{job.revision.commit}"}}'
        server.report(job.lease, outcome.model_copy(update={"report": own}))
        if time.monotonic() - greeted > HEARTBEAT_SECONDS:
            server.hello(PROFILE)
            greeted = time.monotonic()
    return commits


def processor_seconds(pid: int) -> float:
    """Of this process and all below it."""
    try:
        ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[11:15]))
        below = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return ticks / os.sysconf("SC_CLK_TCK") + sum(processor_seconds(int(child)) for child in below)


def add_commits(repo: Any, count: int) -> None:
    commit = "commit refs/heads/main\ncommitter A <a@example.com> now\ndata 4\nNext\n"
    commit += "{}M 644 inline version\ndata 6\n{:06}\n"
    stream = "".join(commit.format(f"from {repo.head}\n" if n == 1 else "", n) for n in range(1, count + 1))
    repo.git("fast-import", "--date-format=now", stdin=stream.encode())


def fill_queue(stack: Any, runs: int) -> None:
    repo = Repo.create(stack.folder / "project")
    repo.commit("Start", {"version": "0"})
    (stack.folder / "opwatch.toml").write_text(f'target = "sample"\nimport_from = "."\ncatch_up = {runs}')
    stack.run("ingest", repo.path, "--config", "opwatch.toml").check_returncode()
    add_commits(repo, runs - 1)
    stack.run("ingest", repo.path).check_returncode()
    toy.wait_for(lambda: stack.query("SELECT count(*) FROM coverage_assessment") == [(runs,)], 900)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runners", type=int, default=50)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--tier", type=Tier, default=Tier.QUICK, choices=[Tier.QUICK, Tier.FULL])
    parser.add_argument("--judge-later", action="store_true", help="as if the worker had cores of its own")
    options = parser.parse_args()
    outcome = whole_outcome(options.tier)
    with (
        tempfile.TemporaryDirectory() as folder,
        Stack(Path(folder), durable=True, OPWATCH_LEASE_SECONDS="900") as stack,
    ):
        stack.up()
        tokens = stack.issue_tokens(*(f"simulated-{n}" for n in range(options.runners)))
        servers = [Server(stack.url, token) for token in tokens]
        for server in servers:
            server.hello(PROFILE)
        fill_queue(stack, options.runs)

        parts = {"all": os.getpid(), "PostgreSQL": stack.postgres.process.pid}
        parts |= {name: stack.processes[name].pid for name in ("web", "worker")}
        before, started = {name: processor_seconds(pid) for name, pid in parts.items()}, time.monotonic()
        if options.judge_later:
            stack.processes["worker"].send_signal(signal.SIGSTOP)
        with ThreadPoolExecutor(options.runners) as pool:
            given = Counter(sha for each in pool.map(work, servers, [outcome] * len(servers)) for sha in each)
        reported = time.monotonic() - started
        reporting = processor_seconds(os.getpid()) - before["all"]
        stack.processes["worker"].send_signal(signal.SIGCONT)
        pending = "SELECT count(*) FROM dashboard_change WHERE verdict = 'pending'"
        toy.wait_for(lambda: stack.query(pending) == [(0,)], 1800)
        judged, runs = time.monotonic() - started, given.total()
        spent = [
            f"{name} {(processor_seconds(pid) - before[name]) / runs * 1000:.0f}"
            for name, pid in parts.items()
        ]
        [(unchanged,)] = stack.query("SELECT count(*) FROM dashboard_change WHERE verdict = 'unchanged'")
        [(deadlocks,)] = stack.query("SELECT sum(deadlocks) FROM pg_stat_database")

    twice = sum(count > 1 for count in given.values())
    print(
        f"{options.runners} runners reported {runs} runs in {reported:.1f} s: {runs / reported:.1f} a second"
    )
    print(f"All {unchanged} changes were judged after {judged:.1f} s: {runs / judged:.1f} runs a second")
    print(f"Processor time for each run, in ms: {', '.join(spent)}")
    print(f"Of that, until the last report: {reporting / runs * 1000:.0f}")
    print(f"Leased twice: {twice}. Deadlocks: {deadlocks}")
    sys.exit(bool(twice) or (runs, unchanged) != (options.runs, options.runs - 1))


if __name__ == "__main__":
    main()
