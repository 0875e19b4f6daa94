"""The installation that the fault run disturbs: the production stack, two runners, and a disk for each."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import psycopg

from benchmarks.fault_project import CASE_TIMEOUT, Project, source
from tests.repos import Repo
from tests.small_disk import SmallDisk
from tests.stack import Stack
from tests.stack_github import LINK, ingest_toy, toy_on_github

RUNNERS = ("one", "two")
Found = TypeVar("Found")


@dataclass
class Site:
    stack: Any
    github: Any
    project: Project
    disks: dict[str, Any]
    """The server's, and each runner's."""
    lease_seconds: int
    chance: random.Random
    mistakes: list[str] = field(default_factory=list)
    """Those that show only while a fault lasts."""

    def count(self, rows: str) -> int:
        return int(self.stack.query(f"SELECT count(*) FROM {rows}")[0][0])

    def until(self, condition: Callable[[], Found], leases: int = 15) -> Found:
        """Raises TimeoutError."""
        deadline = time.monotonic() + leases * self.lease_seconds
        while time.monotonic() < deadline:
            for name in RUNNERS:  # as Compose would: one that starts while web is away ends at once
                if self.stack.processes[name].poll() == 2:
                    self.stack.start(name)
            with suppress(psycopg.OperationalError):
                if found := condition():
                    return found
            time.sleep(0.25)
        raise TimeoutError

    def beside_home(self, runner: str, suffix: str) -> Path:
        """The toy framework looks for these files."""
        return Path(f"{self.disks[runner].folder}.{suffix}")


@contextmanager
def started_site(folder: Path, lease_seconds: int, seed: int) -> Iterator[Site]:
    seconds = {"LEASE": lease_seconds, "SWEEP": 2, "FETCH": 5, "POLL": 5}
    settings = {f"OPWATCH_{name}_SECONDS": str(value) for name, value in seconds.items()}
    with ExitStack() as held:
        github = held.enter_context(toy_on_github(folder, source()))
        (clone := Repo.create(folder / "clone")).commit("Start", {"toy.py": source()})
        (folder / "volumes").mkdir()
        disks = {
            name: held.enter_context(SmallDisk(folder / "volumes" / name, megabytes=256, inodes=50_000))
            for name in ("server", *RUNNERS)
        }
        stack = held.enter_context(Stack(folder, **github.settings, **settings))
        stack.prefixes = {str(disk.folder): disk.prefix for disk in disks.values()}
        stack.up()
        for each in (github.clone_url, clone.path):
            ingest_toy(stack, each, 'ops = ["sum"]', f"case_timeout = {CASE_TIMEOUT}", "retry_seconds = 2")
        stack.python(LINK)
        for name, token in zip(RUNNERS, stack.issue_tokens(*RUNNERS), strict=True):
            stack.start(
                name, "runner", OPWATCH_RUNNER_TOKEN=token, OPWATCH_RUNNER_SANDBOX="", OPWATCH_RUNNER_JOBS="1"
            )
        yield Site(stack, github, Project(stack, github, clone), disks, lease_seconds, random.Random(seed))
