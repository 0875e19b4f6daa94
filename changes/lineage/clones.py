"""A clone's recent history as an archive, for a change that no database knows."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from changes import history
from changes.commits import read_commits
from changes.diffs import read_diffs
from changes.git import Git, GitError, lines
from changes.lineage.entries import Entry, Key, Piece, Size

DEPTH = 5000
"""How many steps of a branch are read."""
_MOST_PATHS = 100  # they travel on git's command line
_MOST_MEASURED = 300


class CloneArchive:
    def __init__(self, git: Git, entries: Iterable[Entry]) -> None:
        self._git = git
        self.entries = {entry.commit: entry for entry in entries}

    def search(self, keys: Collection[Key]) -> Collection[Entry]:
        return self.entries.values() if keys else ()

    def paths(self, entries: Collection[Entry]) -> Mapping[Entry, Collection[str]]:
        diffs = dict(read_diffs(self._git, [entry.step for entry in entries]))
        return {
            entry: [path for file in diffs[entry.commit] for path in (file.path, file.old_path) if path]
            for entry in entries
            if entry.commit in diffs
        }

    def measure(self, paths: Sequence[str]) -> None:
        """Counts the lines of the latest entries that touch `paths`, so that they can be found by size."""
        steps = (" ".join(entry.step) for entry in sorted(self.entries.values(), key=lambda each: each.time))
        try:
            touching = self._git.words(
                "diff-tree", "--stdin", "-r", "--no-patch", "--",
                *(f":(top,literal){path}" for path in paths[:_MOST_PATHS]), stdin=lines(steps),
            )  # fmt: skip
        except GitError:  # a clone without old trees
            return
        chosen = [self.entries[sha].step for sha in touching[-_MOST_MEASURED:]]
        for sha, files in read_diffs(self._git, chosen):
            added = sum(file.added or 0 for file in files)
            deleted = sum(file.deleted or 0 for file in files)
            self.entries[sha] = replace(self.entries[sha], size=Size(len(files), added, deleted))


def read_line(git: Git, revisions: Sequence[str]) -> list[history.Change]:
    """The last steps of the first-parent line that `revisions` select, oldest first."""
    line = git.words("rev-list", "--first-parent", f"--max-count={DEPTH}", *revisions, "--")[::-1]
    if not line:
        return []
    commits = read_commits(git, line[-1], exclude=filter(None, [git.resolve(f"{line[0]}^")]))
    # Dates that run backwards leave gaps in a line that was selected by them.
    return list(history.group_into_changes([sha for sha in line if sha in commits], commits))


def as_entry(change: history.Change, places: Mapping[str, int], *, on_trunk: bool) -> Entry:
    pieces = [
        Piece(
            each.sha, each.first_parent * (len(each.parents) == 1), each.authored_at, each.subject, each.body
        )
        for each in change.commits
    ]
    head = change.head
    return Entry(
        head.sha,
        head.sha,
        change.base,
        change.pull_request,
        change.title,
        head.committed_at,
        places,
        on_trunk,
        pieces,
    )
