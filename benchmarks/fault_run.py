"""Merges and pull requests go through the production stack while its parts are killed at random.

The runs are real ones of a toy framework, and GitHub is the tests' stand-in. Polling is off: a pull request
whose webhook is lost gets no comment. The seed fixes the changes, and with them the verdicts that are due;
`--calm` shows that an undisturbed run gives those. Exits 1 on any difference.
"""

import argparse
import hashlib
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import psycopg

from tests import toy
from tests.bot.forge import Forge
from tests.bot.routes import TOKEN_USER
from tests.bot.stand_in import StandIn, signed
from tests.repos import Repo
from tests.stack import ROOT, Stack

RUNNERS = ("one", "two")
MOST_PENDING = 8
"""Changes come only as fast as they are judged, so that faults meet every stage."""
VERDICTS = {(False, True): "regression", (True, False): "fixed"}
HEADLINES = {"regression": "Regression", "fixed": "Fixed", "unchanged": "No regression"}


class Project:
    """Makes the changes, and knows what each deserves."""

    def __init__(self, stack: Any, github: Any, seed: int) -> None:
        self.stack, self.github, self.chance = stack, github, random.Random(seed)
        self.broken = False
        self.due: dict[str, str] = {}
        self.runs = 1
        self.acknowledged: set[str] = set()

    def add_change(self) -> None:
        forge, broken = self.github.forge, self.broken != (self.chance.random() < 0.15)
        files = {"toy.py": f"{toy.source(toy.WRONG if broken else 'pass')}# {len(self.due)}\n"}
        verdict = VERDICTS.get((self.broken, broken), "unchanged")
        with self.github.lock:
            if self.chance.random() < 0.2:
                head = forge.open(files).head
            else:
                head, self.broken = forge.repo.commit("A merge", files), broken
                forge.announce("push")
        self.due[head] = verdict
        self.runs += 3 if verdict == "regression" else 1  # it is confirmed on both sides

    def deliver(self) -> None:
        """What is not acknowledged is sent again, as by GitHub's Redeliver."""
        events, secret = self.github.forge.events, self.stack.variables["OPWATCH_GITHUB_WEBHOOK_SECRET"]
        with suppress(httpx.HTTPError):
            while events:
                guid, event, payload = events[0]
                body, headers = signed(event, payload, guid, secret)
                self.stack.http.post("/github/webhook", content=body, headers=headers).raise_for_status()
                self.acknowledged.add(events.pop(0)[0])

    def verdicts(self) -> list[tuple[str, str]]:
        rows: list[tuple[str, str]] = self.stack.query(
            "SELECT sha, k.verdict FROM dashboard_check k JOIN dashboard_change c ON c.id = change_id "
            "JOIN dashboard_commit m ON m.id = c.head_id "
            "WHERE k.verdict = c.verdict AND k.verdict != 'pending'"
        )
        return rows

    def pending(self) -> int:
        with suppress(psycopg.OperationalError):
            return len(self.due) - len(self.verdicts())
        return MOST_PENDING

    def mistakes(self) -> list[str]:
        found, forge = self.verdicts(), self.github.forge
        handled = {
            guid for (guid,) in self.stack.query("SELECT guid FROM bot_delivery WHERE handled_at IS NOT NULL")
        }
        wrong = [f"webhook {guid} is lost" for guid in self.acknowledged - handled]
        for head, verdict in self.due.items():
            if (given := [each for sha, each in found if sha == head]) != [verdict]:
                wrong.append(f"{head[:10]} has {given}, and deserves {verdict}")
        for pull in forge.pulls.values():
            with self.github.lock:
                comments = [text.partition("\n")[0] for text in forge.said_by(TOKEN_USER, pull)]
            if len(comments) != 1 or f"Opwatch: {HEADLINES[self.due[pull.head]]}" not in comments[0]:
                wrong.append(
                    f"#{pull.number} has the comments {comments}, and deserves {self.due[pull.head]}"
                )
        return wrong


def disturb(stack: Any, every: int, seed: int, over: threading.Event, done: Counter[str]) -> None:
    """A fault about once in `every` runs, so that a slow host sees as many as a fast one."""
    chance = random.Random(seed)

    def kill(name: str) -> None:
        stack.kill(name)
        stack.start(name)

    def empty_redis() -> None:
        for server in stack.brokers.values():
            with server.client() as client:
                client.flushall()

    faults = {
        "runner killed": lambda: kill(chance.choice(RUNNERS)),
        "worker killed": partial(kill, "worker"),
        "web killed": partial(kill, "web"),
        "scheduler killed": partial(kill, "scheduler"),
        "PostgreSQL crashed": stack.postgres.restart,
        "Redis emptied": empty_redis,
        "Redis restarted": lambda: [server.restart() for server in stack.brokers.values()],
    }
    weights = [4, 3, 3, 1, 2, 2, 1]
    while not over.wait(chance.uniform(0.2, 1)):
        for name in RUNNERS:  # as Compose would: one that starts while web is away ends at once
            if stack.processes[name].poll() == 2:
                stack.start(name)
        [(ended,)] = stack.query("SELECT count(*) FROM dashboard_attempt WHERE state = 'done'")
        if ended // every > done.total():
            [fault] = [each for each in faults if not done[each]][:1] or chance.choices(list(faults), weights)
            faults[fault]()
            done[fault] += 1


def prepare(stack: Any, github: Any) -> None:
    stack.up()
    (stack.folder / "adapter.py").write_text(toy.ADAPTER)
    (stack.folder / "opwatch.toml").write_text('adapter = "adapter.py"\nnightly_hour = -1')
    stack.run("ingest", f"{github.url}/owner/project.git", "--config", "opwatch.toml").check_returncode()
    stack.python(
        "Link.objects.create(repository=Repository.objects.get(), full_name='owner/project', live=True)"
    )
    stack.services["runner"]["command"][0] = "benchmarks.fault_runner"
    for name, token in zip(RUNNERS, stack.issue_tokens(*RUNNERS), strict=True):
        stack.start(
            name,
            "runner",
            OPWATCH_RUNNER_TOKEN=token,
            OPWATCH_RUNNER_SANDBOX="",
            OPWATCH_RUNNER_JOBS="1",
            PYTHONPATH=os.environ.get("PYTHONPATH", str(ROOT)),
        )


def run(folder: Path, options: argparse.Namespace) -> list[str]:
    repo = Repo.create(folder / "project")
    repo.commit("Start", {"toy.py": toy.source()})
    github = StandIn(Forge(repo))
    github.checks_per_route, github.handle_error = 0, lambda *_: None  # its clients die in mid-request
    seconds = {"LEASE": options.lease, "SWEEP": 2, "FETCH": 15, "POLL": 86400}
    settings = {f"OPWATCH_{name}_SECONDS": str(value) for name, value in seconds.items()}
    with Stack(
        folder, OPWATCH_GITHUB_API_URL=github.url, OPWATCH_GITHUB_TOKEN="user-token", **settings
    ) as stack:
        prepare(stack, github)
        project, over, faults = Project(stack, github, options.seed), threading.Event(), Counter[str]()
        every = sys.maxsize if options.calm else options.every
        disturber = threading.Thread(target=disturb, args=[stack, every, options.seed, over, faults])
        disturber.start()
        try:
            moved = time.monotonic()
            while (project.runs < options.runs or project.pending()) and time.monotonic() - moved < 600:
                project.deliver()
                if project.runs < options.runs and project.pending() < MOST_PENDING:
                    project.add_change()
                    moved = time.monotonic()
                else:
                    time.sleep(0.5)
        finally:
            over.set()
            disturber.join()
        deadline = time.monotonic() + 10 * options.lease + 60
        while (mistakes := project.mistakes()) and time.monotonic() < deadline:
            project.deliver()
            time.sleep(1)

        states = dict(
            stack.query("SELECT state, count(*) FROM dashboard_attempt GROUP BY state ORDER BY state")
        )
        given = dict(project.verdicts())
        digest = hashlib.sha256(repr([given.get(head) for head in project.due]).encode()).hexdigest()[:12]
        print(f"Changes: {len(project.due)}, of which {len(github.forge.pulls)} are pull requests")
        print(f"Attempts: {states}")
        print(f"Faults: {dict(faults)}")
        print(f"Verdicts: {dict(Counter(given.values()))}, digest {digest}")
        print(f"Acknowledged webhooks: {len(project.acknowledged)}. Mistakes: {len(mistakes)}")
        print(f"Deadlocks: {(stack.postgres.folder / 'log').read_text().count('deadlock detected')}")
    return mistakes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--every", type=int, default=10, help="runs between faults")
    parser.add_argument("--lease", type=int, default=10, help="seconds; raise it on a busy host")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--calm", action="store_true", help="no faults")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder in which the logs stay")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        sys.exit("\n".join(run((options.keep or Path(scratch)).resolve(), options)) or None)


if __name__ == "__main__":
    main()
