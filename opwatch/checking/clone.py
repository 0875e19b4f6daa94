"""The contributor's clone, which is only ever read."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from changes.git import Git, GitError, run_git, text

_TRUNKS = ("HEAD", "main", "master", "develop")


@dataclass(frozen=True)
class Clone:
    git: Git
    top: Path | None
    """Of its files. A bare one has none."""

    @classmethod
    def find(cls, path: Path | None) -> "Clone":
        """By default the one around the working folder."""
        path = path or _top_of(Path.cwd()) or Path.cwd()
        return cls(Git.open(path), _top_of(path))

    def path(self, name: str) -> Path:
        """Of something in the git directory, part of which a worktree shares with others."""
        found = self.git("rev-parse", "--path-format=absolute", "--git-path", name)
        return Path(os.fsdecode(found.removesuffix(b"\n")))

    def setting(self, key: str) -> str:
        with suppress(GitError):
            return text(self.git("config", "--get", key)).strip()
        return ""

    def default_base(self, head: str) -> str:
        """The trunk that `head` left last. A local one would hide the commits that are yet to be pushed."""
        remote = [f"refs/remotes/{each}/{name}" for each in ("upstream", "origin") for name in _TRUNKS]
        local = [f"refs/heads/{name}" for name in _TRUNKS[1:]]
        for candidates in ([*self._branched_from(), *remote], local):
            listed = self.git.words("for-each-ref", "--format=%(refname)", *candidates)
            if found := [each for each in candidates if each in listed]:
                nearest = min(found, key=lambda ref: self._ahead(ref, head))
                return self.git.words("rev-parse", "--abbrev-ref", nearest)[0]
        return "HEAD"

    def _branched_from(self) -> list[str]:
        """The branch that this one tracks, such as a release's, unless that is its own pushed copy."""
        with suppress(GitError):
            own, tracked = self.git.words("rev-parse", "--symbolic-full-name", "HEAD", "@{upstream}")
            return [] if tracked.endswith(own.removeprefix("refs/heads")) else [tracked]
        return []

    def _ahead(self, ref: str, head: str) -> int:
        return int(self.git.words("rev-list", "--count", f"{ref}..{head}", "--")[0])


def _top_of(path: Path) -> Path | None:
    with suppress(GitError):
        return Path(os.fsdecode(run_git("-C", str(path), "rev-parse", "--show-toplevel").removesuffix(b"\n")))
    return None
