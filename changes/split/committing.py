"""Drafts as commits in the scratch repository, and those as branches of the clone."""

import re
from collections.abc import Iterator, Sequence

from changes.commits import Commit
from changes.git import Git, GitError, lines
from changes.split.drafts import Draft
from changes.split.printable import one_line

_REF = b"refs/heads/stack"
_UNQUOTABLE = re.compile(rb'[^ -~]|["\\]')


def commit_drafts(scratch: Git, drafts: Sequence[Draft], base: str, head: Commit) -> list[str]:
    """One commit for each. They bear the author and the date of `head`, so a split always gives the same."""
    stream = (
        line
        for mark, draft in enumerate(drafts, 1)
        for line in _commands(draft, mark, base, draft.origin or head)
    )
    # One pack is quicker to write than its objects one by one.
    return scratch.words(
        "-c", "fastimport.unpackLimit=0", "-c", "core.ignoreCase=false", "fast-import", "--quiet", "--force",
        stdin=b"".join(line + b"\n" for line in stream),
    )  # fmt: skip


def _commands(draft: Draft, mark: int, base: str, origin: Commit) -> Iterator[bytes]:
    name, email = (re.sub("[<>]", "", each) for each in (origin.author.name, origin.author.email))
    person = f"{name or 'Unknown'} <{email}> {origin.authored_at.timestamp():.0f} +0000"
    yield b"commit %s\nmark :%d" % (_REF, mark)
    yield f"committer {person}".encode()
    yield _data(f"{one_line(draft.title)}\n\nWhy: {one_line(draft.reason)}\n".encode())
    if mark == 1:
        yield f"from {base}".encode()
    if draft.tree:
        yield f'M 040000 {draft.tree} ""'.encode()
    yield from (b"D " + quoted(path) for path, entry in draft.entries.items() if entry is None)
    for path, entry in draft.entries.items():
        match entry:
            case mode, bytes(content):
                yield b"M %s inline %s\n%s" % (mode.encode(), quoted(path), _data(content))
            case mode, str(sha):
                yield f"M {mode} {sha} ".encode() + quoted(path)
    yield b"\nget-mark :%d" % mark


def _data(content: bytes) -> bytes:
    return b"data %d\n%s" % (len(content), content)


def quoted(path: bytes) -> bytes:
    """In the C style that git reads everywhere."""
    return b'"%s"' % _UNQUOTABLE.sub(lambda match: b"\\%03o" % match[0][0], path)


def copy_objects(scratch: Git, git: Git, commits: Sequence[str]) -> None:
    """Gives `git` these commits of `scratch`, the first of which is on top of one that it has."""
    revisions = lines([*commits, *(f"^{first}^" for first in commits[:1])])
    pack = scratch(
        "pack-objects", "-q", "--revs", "--local", "--missing=allow-any", "--stdout", stdin=revisions
    )
    git("unpack-objects", "-q", stdin=pack)


def check_branch_name(git: Git, name: str) -> None:
    try:
        git("check-ref-format", "--branch", name)
    except GitError:
        raise GitError(f"not a name for a branch: {name!r}") from None


def create_branches(git: Git, scratch: Git, branches: dict[str, str]) -> None:
    """All or none. A branch that exists is never moved."""
    for name in branches:
        check_branch_name(git, name)
    copy_objects(scratch, git, list(branches.values()))
    git(
        "update-ref",
        "--stdin",
        stdin=lines(f"create refs/heads/{name} {sha}" for name, sha in branches.items()),
    )
