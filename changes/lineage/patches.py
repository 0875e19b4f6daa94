"""What a commit or a change does to its files' lines, in a form that can be compared."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from changes.diffs import Step
from changes.git import Git, GitError, lines
from changes.hunks import parse_patch
from changes.lineage.entries import Size

_BATCH = 100
_HEAD = re.compile(rb"^[\da-f]{40,64}\n", re.MULTILINE)
_SHORTEST_LINE = 4  # a closing bracket is in every patch


@dataclass(frozen=True, slots=True)
class Patch:
    """Like git's patch id, `id` ignores line numbers and white space. It ignores the context too."""

    id: int
    inverse_id: int
    size: Size
    added: frozenset[int]
    removed: frozenset[int]
    """Hashes of lines, less those that only moved."""

    @property
    def inverse(self) -> "Patch":
        return Patch(self.inverse_id, self.id, self.size.inverse, self.removed, self.added)

    def same_as(self, other: "Patch") -> bool:
        return self.id == other.id and self.size.files > 0

    def share_of(self, other: "Patch") -> float:
        """How much of what `other` does is done here too."""
        if self.same_as(other):
            return 1
        common = len(self.added & other.added) + len(self.removed & other.removed)
        return common and common / (len(other.added) + len(other.removed))


class Patches:
    """Ids are Python's hashes, and mean nothing to another process."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._read: dict[Step, Patch | None] = {}

    def load(self, steps: Iterable[Step]) -> None:
        wanted = sorted(set(steps).difference(self._read))
        for start in range(0, len(wanted), _BATCH):
            self._load(wanted[start : start + _BATCH])

    def get(self, step: Step) -> Patch | None:
        """None unless it was loaded, and the clone has its files."""
        return self._read.get(step)

    def _load(self, steps: Sequence[Step]) -> None:
        try:
            output = self._git(
                "diff-tree", "--stdin", "--always", "--root", "-r", "-p", "--unified=0", "--full-index",
                "--find-renames", stdin=lines(" ".join(step).strip() for step in steps),
            )  # fmt: skip
        except GitError:
            output = b""
        if len(texts := _HEAD.split(output)[1:]) == len(steps):
            self._read |= zip(steps, map(read_patch, texts), strict=True)
        elif len(steps) == 1:
            self._read[steps[0]] = None
        else:
            self._load(steps[: len(steps) // 2])
            self._load(steps[len(steps) // 2 :])


def read_patch(text: bytes) -> Patch:
    forward, backward, added, removed = [], [], [], []
    for file in parse_patch(text):
        names = file.rename or (file.names,)
        old, new = ([b"".join(row.split()) for row in rows] for rows in (file.removed, file.added))
        blobs = () if file.hunks else file.objects
        forward.append((names, blobs, *old, None, *new))
        backward.append((names[::-1], blobs[::-1], *new, None, *old))
        added += new
        removed += old
    gained, lost = ({hash(row) for row in rows if len(row) >= _SHORTEST_LINE} for rows in (added, removed))
    size = Size(len(forward), len(added), len(removed))
    ids = hash(frozenset(forward)), hash(frozenset(backward))
    return Patch(*ids, size, frozenset(gained - lost), frozenset(lost - gained))
