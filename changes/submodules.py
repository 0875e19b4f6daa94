"""Finding the commits that a tree's submodules name.

A tree and its `.gitmodules` may be a stranger's. What the watched clone holds is used freely, and any other
place is read only if the admin has allowed it.
"""

import fcntl
import os
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from changes.git import Git, GitError, lines, run_git, text
from changes.mirrors import ensure_mirror, fetching_into
from changes.sources import Source

_FETCH_SECONDS = 500  # a runner waits 600 for the listing
# As one pack, or a fetch that is cut short could leave a commit without its files.
_FETCH_SETTINGS = ("-c", "http.followRedirects=false", "-c", "fetch.unpackLimit=1")
_ADDRESS = re.compile(r"(\w+://[^/]*/|[^/:]+:|/)(.*)", re.DOTALL)
# A server would decode an escape, or cut at a query, after the address has been held against the list.
_PLAIN_PATH = re.compile(r"[^%?#\\\x00-\x1f\x7f]+")


class Unavailable(Exception):
    """The message completes "…cannot be had:"."""


class _Module(Git):
    """Its settings name a working tree, and git refuses to start once that has been removed."""

    def __call__(self, *args: str | bytes, stdin: bytes = b"", online: bool = False) -> bytes:
        return super().__call__(f"--work-tree={self.directory}", *args, stdin=stdin, online=online)


@dataclass(frozen=True)
class Allowed:
    """The addresses and folders under which submodules may be read, for the repository from `origin`."""

    places: Sequence[str]
    origin: str
    mirrors: Path

    def open(self, address: str, commit: str) -> Git:
        """A copy that has the commit. Raises Unavailable."""
        source = Source(address)
        if not any(_is_under(source, Source(place.removeprefix("file://"))) for place in self.places):
            raise Unavailable(f"the setting submodules_from does not allow {source!s:.200}")
        # Git's own words would tell a stranger what the place holds.
        with suppress(GitError):
            git = self._fetched(source, commit) if source.is_remote else source.open(self.mirrors)
            if _held(git, [commit]):
                return git
        raise Unavailable(f"{source!s:.200} did not give its commit {commit:.10}")

    def _fetched(self, source: Source, commit: str) -> Git:
        git = source.open(self.mirrors)
        self.mirrors.mkdir(parents=True, exist_ok=True)
        with git.directory.with_suffix(".lock").open("w") as lock:  # retention reads the last use from it
            fcntl.flock(lock, fcntl.LOCK_EX)
            ensure_mirror(git)
            # Some servers give out only what a branch leads to.
            for refspec in (f"{commit}:refs/submodules/{commit}", "+refs/heads/*:refs/submodules/heads/*"):
                if not _held(git, [commit]):
                    with suppress(GitError), fetching_into(git):
                        run_git(f"--git-dir={git.directory}", *_FETCH_SETTINGS, "fetch",
                                "--quiet", "--no-tags", "--no-recurse-submodules", "--", source.location,
                                refspec, online=True, timeout=_FETCH_SECONDS)  # fmt: skip
        return git


def holders(clone: Git, paths: Collection[bytes], commits: Collection[str]) -> dict[str, Git]:
    """For each of the commits that the watched clone holds anywhere, the repository in it that does."""
    found: dict[str, Git] = {}
    for git in _repositories_in(clone, paths):
        if not (wanted := set(commits) - found.keys()):
            break
        found |= dict.fromkeys(_held(git, wanted), git)
    return found


def addresses(git: Git, tree: str, origin: str) -> dict[bytes, str]:
    """By path, where `.gitmodules` says that each submodule comes from."""
    try:
        listed = git("config", "--no-includes", "--null", "--blob", f"{tree}:.gitmodules", "--list")
    except GitError:
        return {}
    values = dict(entry.partition(b"\n")[::2] for entry in listed.split(b"\0"))
    return {
        path: _absolute(text(url), origin)
        for key, path in values.items()
        if key.endswith(b".path") and (url := values.get(key.removesuffix(b"path") + b"url"))
    }


def origin_of(source: Source, git: Git) -> str:
    """What git takes a relative address to be relative to."""
    with suppress(GitError):
        return text(git("config", "--get", "remote.origin.url")).strip()
    return source.location


def _absolute(address: str, origin: str) -> str:
    if address.startswith(("./", "../")):
        address = f"{origin}/{address}"
    parts = _ADDRESS.fullmatch(address.removeprefix("file://"))
    return parts[1] + posixpath.normpath(parts[2]) if parts else address


def _is_under(source: Source, place: Source) -> bool:
    if not source.is_remote:
        paths = [each.location for each in (source, place)]
        return all(map(os.path.isabs, paths)) and Path(os.path.realpath(paths[0])).is_relative_to(
            os.path.realpath(paths[1])
        )
    parts = _ADDRESS.fullmatch(source.location)
    if not (parts and _PLAIN_PATH.fullmatch(parts[2])) or ".." in parts[2].split("/"):
        return False
    own, allowed = (each.location.rstrip("/").removesuffix(".git") for each in (source, place))
    return f"{own}/".startswith(allowed if allowed.endswith(":") else f"{allowed}/")


def _held(git: Git, commits: Collection[str]) -> set[str]:
    try:
        listed = git.words("rev-list", "--no-walk", "--ignore-missing", "--stdin", stdin=lines(commits))
    except GitError:
        return set()
    return set(commits).intersection(listed)


def _repositories_in(clone: Git, paths: Collection[bytes]) -> Iterator[Git]:
    """They are found by looking, since a submodule's name in `.gitmodules` could lead out of the clone."""
    yield clone
    common = clone.directory / os.fsdecode(clone("rev-parse", "--git-common-dir").removesuffix(b"\n"))
    roots = [folder / "modules" for folder in dict.fromkeys([clone.directory, common])]
    if common.name == ".git":  # a repository that was added in place keeps its own .git
        top = common.parent.resolve()
        embedded = (Path(os.path.realpath(top / os.fsdecode(path) / ".git")) for path in paths)
        roots += [folder for folder in embedded if folder.is_relative_to(top)]
    for root in roots:
        for folder, inside, files in os.walk(root):
            if "HEAD" in files and "objects" in inside:
                inside[:] = {"modules"}.intersection(inside)
                yield _Module(Path(folder))
