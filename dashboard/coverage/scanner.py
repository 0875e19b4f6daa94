"""Handing a git repository to the scan."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from changes.coverage.files import files_at, files_before, read_blobs
from changes.diffs import Step, read_diffs
from changes.git import Git, GitError
from dashboard.coverage.revisions import commit_named, fork_point
from opcheck.recorded.calls import Call
from opcheck.registry.blobs import Blobs
from opcheck.registry.frameworks import take_inventory
from opcheck.registry.impact import Impact, assess, basis_of
from opcheck.registry.inventory import Inventory
from opcheck.registry.recorded import RecordedApis
from opcheck.registry.suite import suite_calls, suite_names

__all__ = ["Scanner", "commit_named", "fork_point"]


class Scanner:
    """It remembers all that it reads, so keep one for a job and no longer.

    `more_ops` are those that opcheck has for this repository, beyond its own.
    """

    def __init__(
        self, git: Git, preset: str = "", home: Path | None = None, more_ops: Collection[str] = ()
    ) -> None:
        if home is None:
            from django.conf import settings  # `opwatch triage` does without Django

            home = settings.OPWATCH_HOME
        self.git, self._preset, self._more_ops = git, preset, more_ops
        self._blobs = Blobs(partial(read_blobs, git), home / "scan-cache.sqlite3")
        self._latest: tuple[str, Inventory] | None = None

    @cached_property
    def suite(self) -> list[str]:
        return list(dict.fromkeys([*suite_names(self._blobs), *sorted(self._more_ops)]))

    def recorded(self, calls: Iterable[Call]) -> RecordedApis:
        return RecordedApis(calls, suite_calls(self._blobs))

    @property
    def basis(self) -> str:
        return basis_of(self._preset, self.suite)

    def inventory(self, commit: str) -> Inventory:
        if self._latest is None or self._latest[0] != commit:
            self._latest = (
                commit,
                take_inventory(files_at(self.git, commit), self._blobs, self.suite, self._preset),
            )
        return self._latest[1]

    def impact(self, head: str, base: str) -> Impact:
        if impact := next(self.impacts([(head, base)])):
            return impact
        raise GitError(f"this clone lacks the trees of {base[:10]} or {head[:10]}")

    def impacts(self, steps: Sequence[Step]) -> Iterator[Impact | None]:
        """None for a step that the clone lacks. Newest first is quickest: a base is then the next head."""
        diffs = dict(read_diffs(self.git, steps))
        if diffs:
            edited = ((file.path, blob) for files in diffs.values() for file in files for blob in file.blobs)
            self.inventory(next(head for head, _ in steps if head in diffs)).prepare(edited)
        for head, base in steps:
            if head not in diffs:
                yield None
                continue
            after, earlier = self.inventory(head), files_before(diffs[head])
            before = after.edited(earlier)
            self._latest = base, before
            yield assess(before, after, earlier.keys())
