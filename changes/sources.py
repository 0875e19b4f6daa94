"""Where a repository comes from: a clone that is read in place, or a URL that is mirrored."""

import fcntl
import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from changes import remotes
from changes.git import Git, GitError, text, without_credentials
from changes.mirrors import ensure_mirror, fetching_into

_URL = re.compile(r"(https?|ssh|git)://[^-]|[\w.][\w.-]*@[\w.-]+:", re.IGNORECASE)
_OWNER_AND_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9-]*/[\w.-]+", re.ASCII)
_USUAL_TRUNKS = ("main", "master", "develop")
_PAGE = re.compile(r"([\w-]+/[\w.-]+)(/(pulls?|tree|blob|commits?|issues|actions)\b.*|/?[?#].*)", re.ASCII)


@dataclass(frozen=True)
class Source:
    """`location` is an absolute path or a URL."""

    location: str

    @classmethod
    def parse(cls, typed: str, github_url: str) -> "Source":
        typed = typed.strip()
        if not typed or not typed.isprintable():
            raise GitError(f"not a path, a git URL or owner/name: {typed!r}")
        if typed.lower().startswith("file://"):
            # Read in place like any path: git cannot fetch from a copy that lacks blobs.
            return cls(str(Path(unquote(urlsplit(typed).path)).resolve()))
        site = f"{github_url.rstrip('/')}/"
        if typed.startswith(site) and (page := _PAGE.fullmatch(typed.removeprefix(site))):
            return cls(f"{site}{page[1].removesuffix('.git')}.git")
        if _URL.match(typed):
            return cls(typed.rstrip("/"))
        path = Path(typed).expanduser()
        if _OWNER_AND_NAME.fullmatch(typed) and not path.exists():
            return cls(f"{site}{typed.removesuffix('.git')}.git")
        return cls(str(path.resolve()))

    def __str__(self) -> str:
        return without_credentials(self.location)

    @property
    def is_remote(self) -> bool:
        return _URL.match(self.location) is not None

    @property
    def default_name(self) -> str:
        last = re.split("[/:]", self.location.removesuffix(".git").rstrip("/"))[-1]
        return re.sub(r"[^\w.+-]+", "-", last).strip("-.")

    def needs_credentials(self) -> bool:
        return self.is_remote and remotes.needs_credentials(self.location)

    def mirror(self, mirrors: Path) -> Path:
        return mirrors / f"{hashlib.sha256(self.location.encode()).hexdigest()[:16]}.git"

    def open(self, mirrors: Path) -> Git:
        return Git(self.mirror(mirrors)) if self.is_remote else Git.open(Path(self.location))

    def find_branch(self, name: str | None) -> tuple[str, str]:
        """The name and tip of a branch; without `name`, of the default one."""
        default, tips = ("", self._remote_branches()) if self.is_remote else self._local_branches()
        if not tips:
            raise GitError(f"{self} has no branch with a commit")
        if name is None:
            if self.is_remote and len(tips) > 1:
                default = self._remote_default()
            name = next((each for each in (default, *_USUAL_TRUNKS) if each in tips), min(tips))
        if name not in tips:
            raise GitError(f"no branch {name!r} in {self}")
        return name, tips[name]

    def fetch(self, name: str | None, mirrors: Path) -> tuple[str, str]:
        """Like `find_branch`, and afterwards the branch's commits can be read through `open`."""
        name, tip = self.find_branch(name)
        if not self.is_remote:
            return name, tip
        git = self.open(mirrors)
        ensure_mirror(git)
        ref = _watched(name)
        # Of two fetches into one ref, git fails the second.
        with (git.directory / f"fetching-{ref.rpartition('/')[2]}").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            if (before := git.resolve(ref)) != tip:
                self._fetch(git, f"+refs/heads/{name}:{ref}", "--update-shallow", "--no-tags")
                if before and git.merge_base(before, ref) != before:
                    _keep(git, before)
                with suppress(GitError):  # its tags only name commits, and one may clash with a deleted one
                    self._fetch(git, f"+refs/heads/{name}:{ref}", "--update-shallow")
        return name, self.fetched_tip(name, mirrors)

    def fetched_tip(self, name: str, mirrors: Path) -> str:
        """Of a remote source's branch, as the latest `fetch` by anyone left it."""
        return self.open(mirrors).words("rev-parse", _watched(name))[0]

    def fetch_commit(self, sha: str, mirrors: Path) -> None:
        """Have a commit that is on no watched branch, such as an open PR's. A clone is never written to."""
        git = self.open(mirrors)
        # By its ref: a fetch that was cut short can leave the commit without its files.
        if self.is_remote and not git.resolve(f"refs/kept/{sha}"):
            with suppress(GitError):  # the caller finds it absent
                self._fetch(git, f"{sha}:refs/kept/{sha}", "--no-tags")

    def fetch_pull(self, number: int, mirrors: Path) -> str:
        """The head of a pull request. GitHub keeps this ref after a squash, and after the fork is gone."""
        git = self.open(mirrors)
        ref = f"refs/pull/{number}/head"
        if self.is_remote:
            self._fetch(git, f"+{ref}:{ref}", "--no-tags")
        if (head := git.resolve(ref)) is None:
            raise GitError(f"{self} has no {ref}")
        if self.is_remote:
            _keep(git, head)
        return head

    def _fetch(self, git: Git, refspec: str, *options: str) -> None:
        command = (f"--git-dir={git.directory}", "fetch", "--quiet", *options)
        with fetching_into(git):
            remotes.reach(self.location, *command, "--", self.location, refspec)

    def _local_branches(self) -> tuple[str, dict[str, str]]:
        git = Git.open(Path(self.location))
        default, tips = "", {}
        for prefix in ("refs/remotes/origin/", "refs/heads/"):  # the clone's own branches win
            listing = git("for-each-ref", "--format=%(HEAD)%(objectname) %(refname) %(symref)", prefix)
            for line in listing.splitlines():
                tip, ref, target = text(line[1:]).split(" ")
                if line.startswith(b"*") or target:
                    default = (target or ref).removeprefix(prefix)
                if not target:
                    tips[ref.removeprefix(prefix)] = tip
        return default, tips

    def _remote_branches(self) -> dict[str, str]:
        """With a pattern in place of `--heads`, the server would send every ref for git to sift."""
        return {ref.removeprefix("refs/heads/"): tip for tip, ref in self._listing("--heads")}

    def _remote_default(self) -> str:
        """Git cannot ask for HEAD alone, so this receives every ref. Later fetches name their branch."""
        targets = [value for value, ref in self._listing("--symref", "HEAD") if ref == "HEAD"]
        return targets[0].removeprefix("ref: refs/heads/") if targets else ""

    def _listing(self, option: str, *patterns: str) -> list[list[str]]:
        command = ("ls-remote", option, "--", self.location, *patterns)
        try:
            listing = remotes.reach(self.location, *command, timeout=remotes.LISTING_TIMEOUT_SECONDS)
        except GitError as error:
            raise GitError(f"cannot read {self}: {error}") from None
        return [text(line).split("\t") for line in listing.splitlines()]


def _keep(git: Git, head: str) -> None:
    """A force-push must not take it away, from the mirror or from its backups."""
    git("update-ref", f"refs/kept/{head}", head)


def _watched(branch: str) -> str:
    """By digest: `a` may be deleted upstream and `a/b` made in its place."""
    return f"refs/watched/{hashlib.sha256(branch.encode()).hexdigest()[:16]}"
