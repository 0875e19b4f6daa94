"""What has become of a finding's file at a later commit."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from posixpath import splitext

from changes.diffs import read_diff
from changes.git import text
from changes.triage.findings import Finding, Untested
from changes.triage.snapshot import Snapshot
from changes.triage.source import Source

_MOST_RENAMES = 20
_MOST_HOMES = 50


class Undecidable(Exception):
    """The clone lacks what would tell."""


@dataclass(frozen=True)
class Later:
    then: Snapshot
    now: Snapshot
    untested: Collection[Untested] | None = None

    def original(self, finding: Finding) -> Source:
        if source := self.then.get(finding.path):
            return source
        raise Undecidable

    def successor(self, finding: Finding) -> Source:
        """The file under its present name. Empty if it is deleted."""
        path: str | None = finding.path
        for _ in range(_MOST_RENAMES):
            if path is None:
                return Source(finding.path)
            if source := self.now.get(path):
                return source
            path = self._renamed(path)
        raise Undecidable

    def homes(self, finding: Finding, scope: str) -> list[Source]:
        """The file, and those that the definition named `scope` has moved to if it left."""
        source = self.successor(finding)
        if not scope or scope in source.outline.definitions:
            return [source]
        holders = self.now.containing(scope.partition(".")[0], [f"*{splitext(finding.path)[1]}"])
        others = self.now.read(sorted(self._edited.intersection(holders))[:_MOST_HOMES])
        before = self.then.read(others)
        gained = [
            other
            for path, other in others.items()
            if scope in other.outline.definitions
            and not (path in before and scope in before[path].outline.definitions)
        ]
        return [source, *gained]

    @cached_property
    def _edited(self) -> set[str]:
        listed = self.now.git("diff-tree", "-r", "-z", "--name-only", self.then.commit, self.now.commit)
        return set(text(listed).split("\0"))

    def _renamed(self, path: str) -> str | None:
        """Asks the commit that took the name away: over many commits a file drifts from itself."""
        git, span = self.now.git, f"{self.then.commit}..{self.now.commit}"
        if self.now.listed("--", f":(literal){path}"):
            raise Undecidable
        step = git.words("log", "-1", "--first-parent", "--format=%H %P", span, "--", f":(literal){path}")
        if len(step) < 2:
            raise Undecidable
        files = read_diff(git, step[1], step[0])
        return next((each.path for each in files if each.old_path == path), None)
