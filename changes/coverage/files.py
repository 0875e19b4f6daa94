"""A commit's files, their content, and the lines that a change adds to them."""

from collections.abc import Collection, Iterable

from changes.diffs import FileChange
from changes.git import Git, GitError, lines, text
from changes.hunks import diff_hunks
from changes.trees import listing

LARGEST_BLOB = 4 << 20

_REGULAR = "100"  # how the mode of a file begins, as against a link's or a submodule's


def files_at(git: Git, commit: str) -> dict[str, str]:
    """The blob of each path."""
    entries = (entry.partition("\t") for entry in text(listing(git, commit)).split("\0"))
    return {path: about.rpartition(" ")[2] for about, _, path in entries if about.startswith(_REGULAR)}


def files_before(changed: Iterable[FileChange]) -> dict[str, str | None]:
    """What each changed path held before the change. None stands for no file."""
    before: dict[str, str | None] = {}
    for file in changed:
        before.setdefault(file.path, None)
        before[file.old_path or file.path] = file.objects[0] if file.modes[0].startswith(_REGULAR) else None
    return before


def read_blobs(git: Git, blobs: Collection[str]) -> dict[str, bytes]:
    """Less those that this copy lacks, and those that are too large to be source."""
    try:
        sizes = git("cat-file", "--batch-check", "--buffer", stdin=lines(blobs))
    except GitError:  # it dies on a blob that a partial clone was promised
        sizes = git("cat-file", "--batch-check", "--buffer", stdin=lines(set(blobs) - git.absent(blobs)))
    records = (line.split() for line in text(sizes).splitlines())
    return git.contents(each[0] for each in records if each[1] == "blob" and int(each[2]) < LARGEST_BLOB)


def added_lines(git: Git, file: FileChange) -> set[int]:
    """Numbered as in the new file."""
    if not file.added or not file.modes[1].startswith(_REGULAR):
        return set()
    if not file.modes[0].startswith(_REGULAR):
        return set(range(1, file.added + 1))
    hunks = diff_hunks(git, *file.objects)
    return {line + 1 for hunk in hunks for line in range(hunk.new_start, hunk.new_stop)}
