"""A tree's files, in the form in which they travel to a runner."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from changes import submodules
from changes.git import Git, GitError, lines, run_git, text
from changes.submodules import Allowed, Unavailable

MOST_SUBMODULES = 500
"""At all depths together. A few commits that name each other could make millions."""


@dataclass(frozen=True)
class Lacking:
    """A submodule that could not be had."""

    path: str
    commit: str
    why: str


@dataclass
class Files:
    """A tree's, with those of its submodules in their places, as in a recursive clone."""

    entries: list[bytes] = field(default_factory=list)
    blobs: dict[Git, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By the repository that they come from."""
    lacking: list[Lacking] = field(default_factory=list)

    @property
    def listing(self) -> bytes:
        """Mode, type, object and path of each file, as `git update-index -z --index-info` reads them."""
        return b"".join(entry + b"\0" for entry in self.entries)


def listing(git: Git, tree: str) -> bytes:
    return files_of(git, tree).listing


def files_of(clone: Git, tree: str, allowed: Allowed | None = None, made_in: Git | None = None) -> Files:
    """Without `allowed`, submodules come only from what the clone holds.

    `made_in` is a repository that borrows the clone's objects, and has a tree that the clone lacks.
    """
    files, seen = Files(), 0
    waiting = [(made_in or clone, tree, b"", allowed.origin if allowed else "")]
    while waiting:
        git, tree, prefix, origin = waiting.pop()
        links = {}
        for entry in git("ls-tree", "-r", "-z", "--full-tree", tree).split(b"\0")[:-1]:
            about, _, path = entry.partition(b"\t")
            _, kind, sha = about.decode().split()
            if kind == "commit":
                links[path] = sha
            else:
                files.entries.append(about + b"\t" + prefix + path)
                files.blobs[git].add(sha)
        if not links:
            continue
        if (seen := seen + len(links)) > MOST_SUBMODULES:
            raise GitError(f"the commit has more than {MOST_SUBMODULES} submodules")
        held = submodules.holders(clone, [prefix + path for path in links], links.values())
        addresses = submodules.addresses(git, tree, origin)
        for path, commit in links.items():
            address = addresses.get(path, "")
            try:
                holder = held.get(commit) or _from_elsewhere(allowed, address, commit)
                waiting.append((holder, commit, prefix + path + b"/", address))
            except Unavailable as why:
                files.entries.append(f"160000 commit {commit}\t".encode() + prefix + path)
                files.lacking.append(Lacking(text(prefix + path), commit, str(why)))
    return files


def _from_elsewhere(allowed: Allowed | None, address: str, commit: str) -> Git:
    if not (allowed and address):
        raise Unavailable(f"the watched clone lacks its commit {commit:.10}")
    return allowed.open(address, commit)


def has_path(git: Git, tree: str, path: str) -> bool:
    try:
        return bool(git("ls-tree", "--full-tree", tree, "--", path))
    except GitError:  # a clone without trees
        return False


def pack_blobs(
    git: Git, tree: str, wanted: Collection[str], allowed: Allowed | None = None, made_in: Git | None = None
) -> bytes:
    """A pack of the wanted blobs, less those that are not in `tree` and those that cannot be had."""
    held, stores = set(), []
    for holder, blobs in files_of(git, tree, allowed, made_in).blobs.items():
        blobs = blobs.intersection(wanted)
        if absent := holder.absent(blobs):
            _fetch_promised(git if holder == made_in else holder, absent)
            blobs -= holder.absent(absent)
        held |= blobs
        if holder != git:
            stores.append(_quoted(holder("rev-parse", "--git-path", "objects")[:-1]))
    # No search for deltas: the pack is sent once and unpacked at once.
    return run_git(f"--git-dir={git.directory}", "pack-objects", "--quiet", "--stdout", "--window=0",
                   "--compression=1", stdin=lines(held),
                   env={"GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(stores)})  # fmt: skip


def _quoted(path: bytes) -> str:
    """As git reads a path that may hold the list's separator."""
    return '"' + os.fsdecode(path).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _fetch_promised(git: Git, blobs: Collection[str]) -> None:
    """Ask a partial clone's origin for them, as a checkout there would."""
    with contextlib.suppress(GitError):  # not a partial clone, or its origin is out of reach
        key = text(git("config", "--name-only", "--get-regexp", r"^remote\..*\.promisor$")).splitlines()[0]
        remote = key.removeprefix("remote.").removesuffix(".promisor")
        git("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
            "--recurse-submodules=no", "--filter=blob:none", "--stdin", "--", remote,
            stdin=lines(blobs), online=True)  # fmt: skip
