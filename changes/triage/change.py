"""A change, as the rules see it."""

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from changes.diffs import FileChange, read_diff
from changes.git import Git
from changes.hunks import Hunk
from changes.split.edits import Edit, read_edits
from changes.triage.conventions import Conventions
from changes.triage.findings import Untested
from changes.triage.places import is_foreign
from changes.triage.presets import ANY
from changes.triage.snapshot import Snapshot
from changes.triage.source import Language, Source, language_of
from opcheck.naming import is_test

_GENERATED = re.compile(
    rb"@generated|do not edit|(is|was|been) (auto\w*[- ]?)?generated (by|from)", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class File:
    """The old side of an added file is empty, and so is the new side of a deleted one."""

    status: str
    old: Source
    new: Source
    hunks: Sequence[Hunk]
    removed: str
    added: str

    @property
    def path(self) -> str:
        return self.new.path

    @property
    def language(self) -> Language | None:
        return self.new.language

    @cached_property
    def is_test(self) -> bool:
        return is_test(self.path)

    def adding(self, line: int) -> Hunk | None:
        index = bisect_right(self.hunks, line - 1, key=lambda hunk: hunk.new_start)
        return self.hunks[index - 1] if index and line <= self.hunks[index - 1].new_stop else None

    def removing(self, line: int) -> Hunk | None:
        index = bisect_right(self.hunks, line - 1, key=lambda hunk: hunk.old_start)
        return self.hunks[index - 1] if index and line <= self.hunks[index - 1].old_stop else None

    def place_of(self, old_line: int) -> int:
        """The line of the new file at which a line of the old one is, or was."""
        line = old_line
        if index := bisect_right(self.hunks, old_line - 1, key=lambda hunk: hunk.old_start):
            hunk = self.hunks[index - 1]
            line = (
                hunk.new_start + 1 if old_line <= hunk.old_stop else old_line + hunk.new_stop - hunk.old_stop
            )
        return max(1, min(line, self.new.line_at(len(self.new.text) - 1)))


@dataclass(frozen=True, eq=False)
class Change:
    base: Snapshot
    head: Snapshot
    listed: Sequence[FileChange] = ()
    """Every file that it touches."""
    files: Sequence[File] = ()
    """Those whose code it edits."""
    target: Snapshot | None = None
    """The tip of the branch that it is meant for, where that has moved on from `base`."""
    description: str | None = None
    untested: Sequence[Untested] = ()


def read_change(
    scratch: Git, base: str, head: str, paths: Collection[str] = (), conventions: Conventions = ANY
) -> Change:
    listed = read_diff(scratch, base, head, paths)
    code = [each for each in listed if language_of(each.path) and not is_foreign(each.path)]
    edits = read_edits(scratch, code) if code else []
    files = [_file(edit) for edit in edits if edit.hunks and not _is_generated(edit)]
    return Change(Snapshot(scratch, base, conventions), Snapshot(scratch, head, conventions), listed, files)


def _file(edit: Edit) -> File:
    return File(
        edit.file.status,
        Source(edit.file.old_path or edit.path, b"".join(edit.old)),
        Source(edit.path, b"".join(edit.new)),
        edit.hunks,
        edit.removed_by(edit.hunks).decode(errors="replace"),
        edit.added_by(edit.hunks).decode(errors="replace"),
    )


def _is_generated(edit: Edit) -> bool:
    """By the old side if there is one: adding a notice excuses nothing."""
    lines = (line[:200].removeprefix(BOM_UTF8) for line in (edit.old or edit.new)[:20])
    return any(_GENERATED.search(line) for line in lines if line.startswith((b"#", b"/", b" *")))
