"""The files that changes touch, with their line counts."""

import contextlib
import os
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from changes.git import Git, GitError, lines, text

SUBMODULE_MODE = "160000"
_BATCH = 1000
_WORKERS = min(2, os.cpu_count() or 1)  # each holds about 150 MB on Paddle's history
_MOST_EXCLUDED_PATHS = 2000  # they travel on git's command line

Step = tuple[str, str]
"""A head and its base, which is empty for a first commit."""


@dataclass(slots=True)
class FileChange:
    """`status` is git's letter. The counts are None for a binary file, and where a blob is missing."""

    status: str
    raw_path: bytes
    raw_old_path: bytes
    modes: tuple[str, str]
    objects: tuple[str, str]
    added: int | None = None
    deleted: int | None = None
    binary: bool = False

    @property
    def path(self) -> str:
        return text(self.raw_path)

    @property
    def old_path(self) -> str:
        return text(self.raw_old_path)

    @property
    def submodule(self) -> bool:
        return SUBMODULE_MODE in self.modes

    @property
    def blobs(self) -> list[str]:
        sides = zip(self.modes, self.objects, strict=True)
        return [sha for mode, sha in sides if mode not in ("000000", SUBMODULE_MODE)]


def read_diffs(git: Git, steps: Sequence[Step]) -> Iterator[tuple[str, list[FileChange]]]:
    """Each head with its files. A head whose trees this copy lacks is left out."""
    batches = [steps[start : start + _BATCH] for start in range(0, len(steps), _BATCH)]
    pool = ThreadPoolExecutor(_WORKERS)
    try:
        for diffs in pool.map(lambda batch: _read_batch(git, batch), batches):
            yield from diffs.items()
    finally:
        pool.shutdown(cancel_futures=True)


def read_diff(git: Git, base: str, head: str, paths: Collection[str] = ()) -> list[FileChange]:
    """Of one step, and of `paths` alone if some are given. Empty where this copy lacks the trees."""
    if paths:
        with contextlib.suppress(GitError):  # a blob is missing
            return _count_lines(git, [(head, base)], "--", *(f":(top,literal){path}" for path in paths))[head]
    return _read_batch(git, [(head, base)]).get(head, [])


def _read_batch(git: Git, steps: Sequence[Step]) -> dict[str, list[FileChange]]:
    try:
        return _count_lines(git, steps)
    except GitError:  # git gives up at the first blob that it cannot read
        diffs = _list_files(git, steps)
    absent = git.absent(blob for files in diffs.values() for file in files for blob in file.blobs)
    whole = []
    for head, base in steps:
        if head not in diffs:
            continue
        if unreadable := [file for file in diffs[head] if not absent.isdisjoint(file.blobs)]:
            diffs[head] = _count_around(git, (head, base), diffs[head], unreadable)
        else:
            whole.append((head, base))
    return diffs | _count_lines(git, whole)


def _list_files(git: Git, steps: Sequence[Step]) -> dict[str, list[FileChange]]:
    """Reads trees only."""
    try:
        return _diff_tree(git, steps, "--no-renames")
    except GitError:
        if len(steps) == 1:
            return {}
        half = len(steps) // 2
        return _list_files(git, steps[:half]) | _list_files(git, steps[half:])


def _count_around(
    git: Git, step: Step, files: list[FileChange], unreadable: list[FileChange]
) -> list[FileChange]:
    if len(unreadable) == len(files) or len(unreadable) > _MOST_EXCLUDED_PATHS:
        return files
    excluded = [b":(top,exclude,literal)" + file.raw_path for file in unreadable]
    counted = _count_lines(git, [step], "--", *excluded)[step[0]]
    # Excluding a file that replaced a folder of its name excludes the folder's files too.
    seen = {path for file in counted for path in (file.raw_path, file.raw_old_path)}
    return sorted(
        counted + [file for file in files if file.raw_path not in seen], key=lambda file: file.raw_path
    )


def _count_lines(git: Git, steps: Sequence[Step], *paths: str | bytes) -> dict[str, list[FileChange]]:
    return _diff_tree(git, steps, "--numstat", "--find-renames", *paths)


def _diff_tree(git: Git, steps: Sequence[Step], *options: str | bytes) -> dict[str, list[FileChange]]:
    output = git(
        "diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--raw", "--ignore-submodules=none",
        *options, stdin=lines(f"{head} {base}".strip() for head, base in steps),
    )  # fmt: skip
    diffs: dict[str, list[FileChange]] = {}
    files: list[FileChange] = []
    counted = 0
    # Per head: its sha, a raw record for each file, then a count for each file in the same order.
    tokens = iter(output.split(b"\0")[:-1])
    for token in tokens:
        if token.startswith(b":"):
            old_mode, mode, old_object, new_object, status = token[1:].decode().split()
            old_path = next(tokens) if status[0] == "R" else b""
            files.append(
                FileChange(status[0], next(tokens), old_path, (old_mode, mode), (old_object, new_object))
            )
        elif b"\t" in token:
            added, deleted, path = token.split(b"\t", 2)
            if not path:  # a rename: both paths follow
                next(tokens), next(tokens)
            file = files[counted]
            if added == b"-":
                file.binary = True
            else:
                file.added, file.deleted = int(added), int(deleted)
            counted += 1
        else:
            files, counted = diffs.setdefault(token.decode(), []), 0
    return diffs
