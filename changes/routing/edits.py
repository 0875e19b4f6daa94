"""The lines of code that a change really alters."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from changes.diffs import FileChange
from changes.git import Git, GitError
from changes.hunks import FilePatch, parse_patch
from changes.split.paths import Role, role

MOST_LINES = 20_000
"""A file with more changed lines than this is data, and is judged by its path."""
_MOST_EXCLUDED = 1000
_CODE = {Role.HEADER, Role.SOURCE, Role.PYTHON, Role.BUILD}
_UNREAD = FilePatch(b"", b"", [])
_COMMENT = re.compile(r"//|/\*|\* |#(\s|$)(?!\s*(if|el|define|include))")


@dataclass(frozen=True, slots=True)
class Edit:
    path: str
    size: int
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    """Lines, less comments and those that were only indented or moved, to another file too."""
    headings: tuple[str, ...] = ()
    """The first lines of the functions and classes that they are in."""


def read_edits(git: Git, base: str, head: str, files: Sequence[FileChange]) -> list[Edit]:
    skipped = [file for file in files if file.added is None or _size(file) > MOST_LINES]
    excluded = [b":(top,exclude,literal)" + file.raw_path for file in skipped[:_MOST_EXCLUDED]]
    try:
        patch = git(
            "diff-tree", "-r", "-p", "--unified=0", "--full-index", "--find-renames", "--no-commit-id",
            "--root", *filter(None, [base, head]), "--", *excluded,
        )  # fmt: skip
    except GitError:  # a clone that lacks the blobs
        patch = b""
    by_objects = {each.objects: each for each in parse_patch(patch)}
    sections = [
        by_objects.get(file.objects, _UNREAD) if role(file.path) in _CODE else _UNREAD for file in files
    ]
    balances = [_balance(section) for section in sections]
    whole: Counter[str] = Counter()
    for balance in balances:
        whole.update(balance)
    return [
        Edit(
            file.path,
            _size(file),
            added=tuple(line for line, count in balance.items() if count > 0 and whole[line] > 0),
            removed=tuple(line for line, count in balance.items() if count < 0 and whole[line] < 0),
            headings=tuple(dict.fromkeys(_decoded(hunk.heading) for hunk in section.hunks if hunk.heading)),
        )
        for file, section, balance in zip(files, sections, balances, strict=True)
    ]


def _size(file: FileChange) -> int:
    return (file.added or 0) + (file.deleted or 0)


def _balance(section: FilePatch) -> Counter[str]:
    """How many more of each line there are than before."""
    balance: Counter[str] = Counter()
    for rows, step in ((section.removed, -1), (section.added, 1)):
        for row in rows:
            if (line := _decoded(row).strip()) and not _COMMENT.match(line):
                balance[line] += step
    return balance


def _decoded(raw: bytes) -> str:
    return raw.decode(errors="replace")
