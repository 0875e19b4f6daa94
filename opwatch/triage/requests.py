"""What the author asked about, read and checked before any work starts."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from changes.git import Git
from dashboard.coverage.revisions import commit_named, fork_point
from dashboard.coverage.scanner import Scanner
from opcheck.recorded.calls import Call, load
from opcheck.registry.impact import Impact
from opwatch.triage.options import Settings, description_of, settings_of

Scan = tuple[Impact, list[str]]
"""With the names of the suite's ops."""


@dataclass(frozen=True)
class Request:
    options: Namespace
    home: Path
    settings: Settings
    description: str | None
    git: Git
    base: str
    head: str
    fork: str
    calls: tuple[Call, ...] = ()

    @classmethod
    def of(cls, options: Namespace, home: Path) -> "Request":
        settings = settings_of(options)
        description = description_of(options)
        calls = load(path) if (path := getattr(options, "calls", None)) else ()
        git = Git.open(options.repo)
        base, head = commit_named(git, options.base), commit_named(git, options.head)
        return cls(options, home, settings, description, git, base, head, fork_point(git, base, head), calls)

    def scan(self) -> Scan:
        scanner = Scanner(self.git, self.options.preset or "", self.home)
        impact = scanner.impact(self.head, self.fork)
        if self.calls:
            impact = impact.with_apis(scanner.recorded(self.calls).reaching)
        return impact, scanner.suite
