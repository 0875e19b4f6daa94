"""What a pull request changed between two of its heads, with the rebase taken out."""

from dataclasses import dataclass
from enum import StrEnum

from changes.git import Git, GitError, text
from changes.split.scratch import borrowing

MOST_DIFF_BYTES = 200_000
_IDENTITY = ("-c", "user.name=Opwatch", "-c", "user.email=opwatch@localhost")
_PLAIN = ("-c", "core.quotePath=false")


class Drift(StrEnum):
    NONE = "none"
    REBASED = "rebased"
    """Rebased, squashed, reworded or merged with its branch, and nothing more."""
    EDITED = "edited"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Version:
    base: str
    head: str


@dataclass(frozen=True)
class Interdiff:
    drift: Drift
    diff: str = ""
    files: int = 0
    added: int = 0
    deleted: int = 0
    conflicts: bool = False
    """The earlier version no longer applies by itself, and the diff shows how the author resolved that."""
    cut: bool = False


def interdiff(git: Git, earlier: Version, later: Version) -> Interdiff:
    """Replays the earlier version, as one commit, on the later base, and compares that with the later head.

    `git range-diff` pairs commits, so it cannot see through a squash or a merge of the branch.
    """
    if earlier.head == later.head:
        return Interdiff(Drift.NONE)
    try:
        with borrowing(git) as scratch:
            return _compare(scratch, *_replay(scratch, earlier, later.base), later.head)
    except GitError:
        return _range_diff(git, earlier, later)


def _replay(scratch: Git, version: Version, onto: str) -> tuple[str, bool]:
    """The tree, and whether there were conflicts."""
    if version.base == onto:
        return version.head, False

    def commit(of: str, *parent: str) -> str:
        return scratch.words(*_IDENTITY, "commit-tree", "-m", "-", *parent, f"{of}^{{tree}}")[0]

    # New commits, whose only common ancestor is the old base, wherever the real ones stand.
    root = commit(version.base)
    scratch("update-ref", "refs/heads/base", commit(onto, "-p", root))
    scratch("update-ref", "refs/heads/approved", commit(version.head, "-p", root))
    # With --stdin a conflict is an answer, and not an exit status.
    clean, tree, *_ = scratch("merge-tree", "--stdin", "--no-messages", stdin=b"base approved\n").split(b"\0")
    return tree.decode(), clean != b"1"


def _compare(scratch: Git, replayed: str, conflicts: bool, head: str) -> Interdiff:
    output = scratch(*_PLAIN, "diff-tree", "-r", "--find-renames", "--numstat", "--patch", replayed, head)
    counts, _, patch = output.partition(b"\n\n")
    rows = [[int(each.strip(b"-") or 0) for each in row.split(b"\t")[:2]] for row in counts.splitlines()]
    return Interdiff(
        Drift.EDITED if rows or conflicts else Drift.REBASED,
        _readable(patch),
        files=len(rows),
        added=sum(added for added, _ in rows),
        deleted=sum(deleted for _, deleted in rows),
        conflicts=conflicts,
        cut=len(patch) > MOST_DIFF_BYTES,
    )


def _range_diff(git: Git, earlier: Version, later: Version) -> Interdiff:
    """For git before 2.39, which cannot merge without a checkout."""
    ranges = [f"{each.base}..{each.head}" for each in (earlier, later)]
    try:
        output = git(*_PLAIN, "range-diff", "--no-color", "--no-notes", *ranges)
        # It passes over merges, and a merge can hold anything.
        merges = git.words("rev-list", "--merges", ranges[0]) + git.words("rev-list", "--merges", ranges[1])
    except GitError:
        return Interdiff(Drift.UNKNOWN)
    if all(line.split()[2:3] == [b"="] for line in output.splitlines()):
        return Interdiff(Drift.UNKNOWN if merges else Drift.REBASED)
    return Interdiff(Drift.EDITED, _readable(output), cut=len(output) > MOST_DIFF_BYTES)


def _readable(patch: bytes) -> str:
    return text(patch[:MOST_DIFF_BYTES]).replace("\0", "")
