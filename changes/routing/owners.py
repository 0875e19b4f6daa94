"""A CODEOWNERS file, and whom it gives a path to."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import merge

from changes.coverage.files import read_blobs
from changes.git import Git, GitError, text
from changes.routing.patterns import Pattern

LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
"""GitHub uses the first that exists."""
SIZE_LIMIT = 3_000_000
"""Bytes. GitHub does not load a file of this size."""

_WORD = re.compile(r"(?:\\.|\S)+")
_OWNER = re.compile(r"@[\w-]+(/[\w.-]+)?|[^@]+@[\w-]+(\.[\w-]+)+")


class Owners:
    def __init__(self, source: str = "", problem: str = "") -> None:
        self.problem = problem
        """Why the file, or some of it, names nobody."""
        self._rules = list(_rules(source))
        self._by_landmark: dict[str, list[int]] = defaultdict(list)
        for index, (pattern, _) in enumerate(self._rules):
            self._by_landmark[pattern.landmark].append(index)

    def of(self, path: str) -> tuple[str, ...]:
        """As the file spells them. The last rule that matches decides, even one that names nobody."""
        names = path.split("/")
        possible = (reversed(self._by_landmark.get(name, ())) for name in {"", *names})
        rules = (self._rules[index] for index in merge(*possible, reverse=True))
        return next((owners for pattern, owners in rules if pattern.matches(names)), ())


def owners_at(git: Git, commit: str) -> Owners:
    path, content = _first_blob(git, commit, LOCATIONS)
    if content is None:
        return Owners(problem=f"{path} is missing from this clone")
    if len(content) >= SIZE_LIMIT:
        return Owners(problem=f"{path} has 3 MB or more, so GitHub does not load it")
    if b"\0" in content:
        return Owners(problem=f"{path} is UTF-16 or binary: save it as UTF-8")
    source = content.decode("utf-8-sig", errors="replace")
    garbled = any("\N{REPLACEMENT CHARACTER}" in line.partition("#")[0] for line in source.splitlines())
    return Owners(source, f"{path} has rules that are not UTF-8: save it as UTF-8" if garbled else "")


def first_file_at(git: Git, commit: str, paths: Sequence[str]) -> str:
    """The text of the first that exists. Empty if the clone lacks it, or it is too large."""
    content = _first_blob(git, commit, paths)[1] or b""
    return content.decode("utf-8-sig", errors="replace") if len(content) < SIZE_LIMIT else ""


def _first_blob(git: Git, commit: str, paths: Sequence[str]) -> tuple[str, bytes | None]:
    """The path and content of the first that exists. The content is None if the clone lacks it."""
    try:
        listed = text(git("ls-tree", "--full-tree", commit, "--", *paths)).splitlines()
    except GitError:  # a clone without trees
        return "", b""
    blobs = {path: sha for _, kind, sha, path in map(str.split, listed) if kind == "blob"}
    first = next((path for path in paths if path in blobs), "")
    return first, read_blobs(git, [blobs[first]]).get(blobs[first]) if first else b""


def _rules(source: str) -> Iterator[tuple[Pattern, tuple[str, ...]]]:
    for line in source.splitlines():
        words = _WORD.findall(line)
        words = words[: next((n for n, word in enumerate(words) if word.startswith("#")), None)]
        if words and (pattern := Pattern.parse(words[0])) and all(map(_OWNER.fullmatch, words[1:])):
            yield pattern, tuple(dict.fromkeys(words[1:]))
