"""The files of a commit, read when a rule asks for them."""

import io
from collections.abc import Iterable, Sequence
from functools import cached_property

from changes.git import Git, GitError, lines, text
from changes.split.edits import LARGEST_TEXT
from changes.triage.conventions import Conventions
from changes.triage.presets import ANY
from changes.triage.source import Source

MOST_SEARCHES = 8


class Snapshot:
    def __init__(self, git: Git, commit: str, conventions: Conventions = ANY) -> None:
        self.git, self.commit, self.conventions = git, commit, conventions
        self._read: dict[str, Source | None] = {}
        self._searched: dict[tuple[str, ...], list[str]] = {}

    @cached_property
    def paths(self) -> list[str]:
        return self.listed("-r")

    def listed(self, *options: str) -> list[str]:
        return text(self.git("ls-tree", "-z", "--name-only", self.commit, *options)).split("\0")[:-1]

    def read(self, paths: Iterable[str]) -> dict[str, Source]:
        """Less those that are not there, that the clone lacks, or that are too large."""
        paths = [path for path in dict.fromkeys(paths) if path.isprintable()]
        if unread := [path for path in paths if path not in self._read]:
            asked = lines(f"{self.commit}:{path}" for path in unread)
            answers = self.git(
                "cat-file", "--batch-check=%(objecttype) %(objectsize) %(objectname)", stdin=asked
            )
            blobs = {
                path: answer[2]
                for path, answer in zip(unread, map(str.split, io.StringIO(text(answers))), strict=True)
                if answer[0] == "blob" and int(answer[1]) <= LARGEST_TEXT
            }
            contents = self.git.contents(blobs.values()) if blobs else {}
            for path in unread:
                self._read[path] = Source(path, contents[blobs[path]]) if path in blobs else None
        return {path: source for path in paths if (source := self._read[path])}

    def get(self, path: str) -> Source | None:
        return self.read([path]).get(path)

    @property
    def can_search(self) -> bool:
        """A rule that may no longer search says nothing."""
        return len(self._searched) < MOST_SEARCHES

    def containing(self, word: str, pathspecs: Sequence[str]) -> list[str]:
        """Reads every file that the pathspecs match, which takes up to a second: a last resort."""
        key = (word, *pathspecs)
        if key not in self._searched:
            self._searched[key] = self._search(word, pathspecs)
        return self._searched[key]

    def _search(self, word: str, pathspecs: Sequence[str]) -> list[str]:
        try:
            found = self.git("grep", "-lzwFI", "-e", word, self.commit, "--", *pathspecs)
        except GitError:  # as git says "none"
            return []
        return [each.partition(":")[2] for each in text(found).split("\0")[:-1]]
