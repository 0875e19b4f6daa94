"""Reading git's patches: their files, hunks and lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from changes.git import Git

# A line of a file is always written after a sign, so none can pass for these.
_FILE = re.compile(rb"^diff --git ", re.MULTILINE)
_HUNK = re.compile(rb"^(@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*))\n?", re.MULTILINE)
_OBJECTS = re.compile(rb"^index (\w+)\.\.(\w+)", re.MULTILINE)
_RENAME = re.compile(rb"^rename from (.*)\nrename to (.*)", re.MULTILINE)


@dataclass(frozen=True, slots=True, order=True)
class Hunk:
    """The old file's lines `old_start:old_stop` become the new file's `new_start:new_stop`."""

    old_start: int
    old_stop: int
    new_start: int
    new_stop: int

    @property
    def added(self) -> int:
        return self.new_stop - self.new_start

    @property
    def deleted(self) -> int:
        return self.old_stop - self.old_start


class Line(NamedTuple):
    """Numbered from 1 on each side that has it. One on neither is git's remark on the line above."""

    text: bytes
    old: int | None
    new: int | None


class PatchHunk(NamedTuple):
    """A hunk as a patch writes it."""

    span: Hunk
    header: bytes
    heading: bytes
    """The first line of the function that git takes it to be in."""
    body: bytes

    def lines(self) -> Iterator[Line]:
        old, new = count(self.span.old_start + 1), count(self.span.new_start + 1)
        for row in self.body.split(b"\n")[:-1]:
            sign = row[:1]  # diff.suppressBlankEmpty leaves it off an empty line of context
            if sign == b"\\":
                yield Line(row[2:], None, None)
            else:
                yield Line(row[1:], None if sign == b"+" else next(old), None if sign == b"-" else next(new))


class FilePatch(NamedTuple):
    names: bytes
    """`a/OLD b/NEW`, which cannot be told apart where they hold spaces."""
    header: bytes
    """The lines between that and the first hunk."""
    hunks: list[PatchHunk]

    @property
    def objects(self) -> tuple[str, ...]:
        """The old blob and the new one. Empty where the content stays."""
        found = _OBJECTS.search(self.header)
        return tuple(map(bytes.decode, found.groups())) if found else ()

    @property
    def rename(self) -> tuple[bytes, ...]:
        found = _RENAME.search(self.header)
        return found.groups() if found else ()

    @property
    def added(self) -> list[bytes]:
        return self._signed(b"+")

    @property
    def removed(self) -> list[bytes]:
        return self._signed(b"-")

    def _signed(self, sign: bytes) -> list[bytes]:
        return [row[1:] for hunk in self.hunks for row in hunk.body.split(b"\n") if row[:1] == sign]


def parse_patch(patch: bytes) -> Iterator[FilePatch]:
    """Of `git diff` or `git diff-tree --patch` on one step. What precedes the first file is passed over."""
    for section in _FILE.split(patch)[1:]:
        opening, *fields = _HUNK.split(section)
        names, _, header = opening.partition(b"\n")
        records = zip(*[iter(fields)] * (_HUNK.groups + 1), strict=True)
        hunks = [
            PatchHunk(Hunk(*_span(old, old_count), *_span(new, new_count)), whole, heading, body)
            for whole, old, old_count, new, new_count, heading, body in records
        ]
        yield FilePatch(names, header, hunks)


def diff_hunks(git: Git, old: str, new: str, *options: str) -> list[Hunk]:
    """Between two blobs, with no context, whatever the clone's settings say. Raises GitError."""
    patch = git("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--unified=0",
                "--inter-hunk-context=0", *options, old, new, "--")  # fmt: skip
    return [hunk.span for file in parse_patch(patch) for hunk in file.hunks]


def _span(first: bytes, size: bytes | None) -> tuple[int, int]:
    length = int(size or 1)
    start = int(first) - bool(length)  # an empty span is named by the line before it
    return start, start + length
