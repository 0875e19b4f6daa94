"""A tree's files, in the form in which they travel to a runner."""

import contextlib
from collections.abc import Collection

from changes.git import Git, GitError, lines, text


def listing(git: Git, tree: str) -> bytes:
    """Mode, type, object and path of each file, as `git update-index -z --index-info` reads them."""
    return git("ls-tree", "-r", "-z", "--full-tree", tree)


def has_path(git: Git, tree: str, path: str) -> bool:
    try:
        return bool(git("ls-tree", "--full-tree", tree, "--", path))
    except GitError:  # a clone without trees
        return False


def pack_blobs(git: Git, tree: str, wanted: Collection[str]) -> bytes:
    """A pack of the wanted blobs, less those that are not in `tree` and those that cannot be had."""
    entries = (entry.split(maxsplit=3) for entry in listing(git, tree).split(b"\0")[:-1])
    blobs = {sha.decode() for _, kind, sha, _ in entries if kind == b"blob"}.intersection(wanted)
    if absent := git.absent(blobs):
        _fetch_promised(git, absent)
        blobs -= git.absent(absent)
    # No search for deltas: the pack is sent once and unpacked at once.
    return git("pack-objects", "--quiet", "--stdout", "--window=0", "--compression=1", stdin=lines(blobs))


def _fetch_promised(git: Git, blobs: Collection[str]) -> None:
    """Ask a partial clone's origin for them, as a checkout there would."""
    with contextlib.suppress(GitError):  # not a partial clone, or its origin is out of reach
        key = text(git("config", "--name-only", "--get-regexp", r"^remote\..*\.promisor$")).splitlines()[0]
        remote = key.removeprefix("remote.").removesuffix(".promisor")
        git("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
            "--recurse-submodules=no", "--filter=blob:none", "--stdin", "--", remote,
            stdin=lines(blobs), online=True)  # fmt: skip
