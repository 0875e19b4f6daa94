"""Which files changed together before, and who changed them."""

import logging
import sqlite3
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from changes.git import Git, GitError, lines, text

DEPTH = 6000
"""How many steps of the first-parent line are read, back from the base."""
_MOST_FILES = 60  # a sweep over the whole tree says nothing about what belongs together
_SCHEMA = "CREATE TABLE IF NOT EXISTS steps (sha TEXT PRIMARY KEY, author TEXT, subject TEXT, paths BLOB)"

logger = logging.getLogger(__name__)


class Step(NamedTuple):
    author: str
    subject: str
    paths: Sequence[str]


@dataclass(frozen=True)
class Past:
    """Oldest first. Steps from `end` on have not happened yet."""

    steps: Sequence[Step]
    positions: Mapping[str, Sequence[int]]
    """By a file's path, and by a folder's with a slash after it."""
    end: int

    @classmethod
    def of(cls, steps: Sequence[Step]) -> "Past":
        positions = defaultdict(list)
        for position, step in enumerate(steps):
            for key in {*step.paths, *(path.rpartition("/")[0] + "/" for path in step.paths)}:
                positions[key].append(position)
        return cls(steps, dict(positions), len(steps))

    def latest(self, key: str, count: int) -> Sequence[int]:
        """The positions of the last steps that changed it, newest first."""
        positions = self.positions.get(key, [])
        start, stop = bisect_left(positions, self.end - DEPTH), bisect_left(positions, self.end)
        return positions[max(start, stop - count) : stop][::-1]


def read_steps(git: Git, base: str, cache: Path | None, depth: int = DEPTH) -> list[Step]:
    """A file in `cache` keeps steps by sha. Only those that `base` reaches are ever asked for."""
    line = git.words("rev-list", "--first-parent", f"--max-count={depth + 1}", base, "--")
    shas = line[-2::-1]  # the oldest has no parent to be compared with, or none that is known
    index = cache / "split-history.sqlite3" if cache else ":memory:"
    try:
        rows = _through_index(git, shas, index)
    except sqlite3.Error as error:
        logger.warning("Reading the history afresh, as %s cannot be used: %s", index, error)
        rows = _through_index(git, shas, ":memory:")
    return [
        Step(author, subject, text(paths).split("\0") if paths else ()) for author, subject, paths in rows
    ]


def _through_index(git: Git, shas: Sequence[str], index: Path | str) -> list[tuple[str, str, bytes]]:
    with closing(sqlite3.connect(index, timeout=60)) as database:
        database.execute(_SCHEMA)
        query = "SELECT author, subject, paths FROM steps WHERE sha = ?"
        rows = {sha: database.execute(query, [sha]).fetchone() for sha in shas}
        if unread := list(_log(git, [sha for sha in shas if not rows[sha]])):
            with database:
                database.executemany("INSERT OR IGNORE INTO steps VALUES (?, ?, ?, ?)", unread)
            rows |= {row[0]: row[1:] for row in unread}
    return [row for row in rows.values() if row]


def changed_paths(git: Git, shas: Sequence[str]) -> Iterator[tuple[str, str, str, list[bytes]]]:
    """Each commit's sha, author and subject, and the paths in which it differs from its first parent."""
    try:
        output = git(
            "diff-tree", "--stdin", "--always", "-r", "-z", "--name-only", "--no-renames", "--encoding=UTF-8",
            "--diff-merges=first-parent", "--format=%x00%x00%H %ae %s", stdin=lines(shas),
        )  # fmt: skip
    except GitError:  # a clone without old trees has no history to learn from
        return
    for record in output.split(b"\0\0")[1:]:
        if record := record.strip(b"\0"):
            header, _, paths = record.partition(b"\0")
            sha, author, subject = text(header).split(" ", 2)
            yield sha, author, subject, paths.removeprefix(b"\n").split(b"\0") if paths else []


def _log(git: Git, shas: Sequence[str]) -> Iterator[tuple[str, str, str, bytes]]:
    for sha, author, subject, paths in changed_paths(git, shas):
        yield sha, author, subject, b"\0".join(paths) if len(paths) <= _MOST_FILES else b""
