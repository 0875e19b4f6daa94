"""What a change does to each file, hunk by hunk."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from changes.diffs import FileChange
from changes.git import Git, lines
from changes.hunks import Hunk, parse_patch
from changes.split.scratch import blob_sizes

NO_MODE = "000000"
LARGEST_TEXT = 2 << 20
"""Bytes. A larger file is neither read nor cut."""

_TEXT_MODES = {NO_MODE, "100644", "100755"}


@dataclass(frozen=True, eq=False)
class Edit:
    """Only a text file has lines and hunks. Anything else changes in one step."""

    file: FileChange
    old: Sequence[bytes] = field(default=(), repr=False)
    new: Sequence[bytes] = field(default=(), repr=False)
    hunks: tuple[Hunk, ...] = ()
    absent: bool = False
    """The clone lacks the file's old or new content."""

    @property
    def path(self) -> str:
        return self.file.path

    def removed_by(self, hunks: Iterable[Hunk]) -> bytes:
        return b"\n".join(b"".join(self.old[hunk.old_start : hunk.old_stop]) for hunk in hunks)

    def added_by(self, hunks: Iterable[Hunk]) -> bytes:
        return b"\n".join(b"".join(self.new[hunk.new_start : hunk.new_stop]) for hunk in hunks)

    def after(self, hunks: Iterable[Hunk]) -> bytes:
        """The file with just these hunks applied."""
        content: list[bytes] = []
        position = 0
        for hunk in sorted(hunks):
            content += self.old[position : hunk.old_start]
            content += self.new[hunk.new_start : hunk.new_stop]
            position = hunk.old_stop
        return b"".join([*content, *self.old[position:]])


def read_edits(scratch: Git, files: Sequence[FileChange]) -> list[Edit]:
    sizes = blob_sizes(scratch, {blob for file in files for blob in file.blobs})
    texts = {index: file for index, file in enumerate(files) if _is_edited_text(file, sizes)}
    contents = scratch.contents(blob for file in texts.values() for blob in file.blobs)
    hunks = _read_hunks(scratch, {index: file for index, file in texts.items() if len(file.blobs) == 2})
    edits = []
    for index, file in enumerate(files):
        if index in texts:
            old, new = (io.BytesIO(contents.get(sha, b"")).readlines() for sha in file.objects)
            edits.append(Edit(file, old, new, tuple(hunks.get(index) or [Hunk(0, len(old), 0, len(new))])))
        else:
            edits.append(Edit(file, absent=any(blob not in sizes for blob in file.blobs)))
    return edits


def _is_edited_text(file: FileChange, sizes: Mapping[str, int]) -> bool:
    return (
        bool(file.added or file.deleted)
        and _TEXT_MODES.issuperset(file.modes)
        and all(blob in sizes and sizes[blob] <= LARGEST_TEXT for blob in file.blobs)
    )


def _read_hunks(scratch: Git, files: Mapping[int, FileChange]) -> dict[int, list[Hunk]]:
    """Compares two trees in which the files are named by number, so no path has to be parsed."""
    if not files:
        return {}
    old, new = (
        lines(f"100644 blob {file.objects[side]}\t{index}" for index, file in files.items())
        for side in (0, 1)
    )
    trees = scratch.words("mktree", "--batch", stdin=old + b"\n" + new)
    patch = scratch("diff-tree", "--patch", "--unified=0", "--text", *trees)
    return {
        int(file.names.rpartition(b"/")[2]): [each.span for each in file.hunks] for file in parse_patch(patch)
    }
