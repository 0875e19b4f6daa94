"""The git program, pointed at one repository."""

import errno
import io
import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

NETWORK_TIMEOUT_SECONDS = 3600

# Set when Opwatch is started from a git hook, and would redirect every call.
_REDIRECTING = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE"}
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    # A partial clone would otherwise fetch its missing blobs, one round trip at a time.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
}
_CREDENTIALS = re.compile(r"(?<=://)[^/\n]*@")
# What follows `remote:` is about the source's disk.
_NO_ROOM = re.compile(
    r"^(?:error|fatal): .*(?:: No space left on device|: Disk quota exceeded|Out of diskspace)$", re.MULTILINE
)
# By default git maps whole packs, and a walk over a long history makes all of them resident.
_LIMITS = ("-c", "core.packedGitWindowSize=4m", "-c", "core.packedGitLimit=64m",
           "-c", "core.deltaBaseCacheLimit=32m")  # fmt: skip


class GitError(Exception):
    """Git could not do what was asked. The message is one line that names the cause."""


class NoRoom(OSError):
    """Git found the disk full. It is no GitError, which callers take to say something of the repository."""


def run_git(
    *args: str | bytes,
    stdin: bytes = b"",
    online: bool = False,
    env: Mapping[str, str] | None = None,
    timeout: float = NETWORK_TIMEOUT_SECONDS,
) -> bytes:
    environment = {key: value for key, value in os.environ.items() if key not in _REDIRECTING}
    environment |= {**_ENVIRONMENT, **(env or {})}
    if online:
        environment["GIT_ALLOW_PROTOCOL"] = "file:git:http:https:ssh"
    try:
        done = subprocess.run(
            ["git", *_LIMITS, *args], input=stdin, capture_output=True, env=environment, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git did not finish within {timeout:.0f} s") from None
    if done.returncode:
        if _NO_ROOM.search(said := text(done.stderr)):
            raise NoRoom(errno.ENOSPC, os.strerror(errno.ENOSPC))
        raise GitError(_cause(said) or f"git exited with status {done.returncode}")
    return done.stdout


def text(raw: bytes) -> str:
    """Git stores bytes. Those that are not UTF-8 are shown as escapes, so distinct paths stay distinct."""
    return raw.decode(errors="backslashreplace")


def lines(items: Iterable[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()


def without_credentials(words: str) -> str:
    return _CREDENTIALS.sub("", words)


def _cause(stderr: str) -> str:
    """Git repeats the URL that it was given, and its words reach pages."""
    said = without_credentials(stderr).strip().splitlines() or [""]
    return next((line.removeprefix("fatal: ") for line in said if line.startswith("fatal: ")), said[-1])


@dataclass(frozen=True)
class Git:
    directory: Path

    @classmethod
    def open(cls, path: Path) -> "Git":
        """The clone at `path`, bare or not. A folder inside a clone is not one."""
        if not path.exists():
            raise GitError(f"no such path: {path}")
        ceiling = {"GIT_CEILING_DIRECTORIES": str(path.resolve().parent)}
        try:
            found = run_git("-C", str(path), "rev-parse", "--absolute-git-dir", env=ceiling)
        except GitError as error:
            if "dubious ownership" in str(error):
                raise
            raise GitError(f"not a git repository: {path}") from None
        return cls(Path(os.fsdecode(found.removesuffix(b"\n"))))

    def __call__(self, *args: str | bytes, stdin: bytes = b"", online: bool = False) -> bytes:
        return run_git(f"--git-dir={self.directory}", *args, stdin=stdin, online=online)

    def words(self, *args: str, stdin: bytes = b"") -> list[str]:
        return text(self(*args, stdin=stdin)).split()

    def resolve(self, revision: str) -> str | None:
        """The commit that `revision` names, if there is one."""
        try:
            found = self.words("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except GitError:
            return None
        return found[0] if found[0].isalnum() else None  # rev-parse also verifies "^REV"

    def merge_base(self, one: str, other: str) -> str | None:
        """Of two shas. None where they share no history."""
        try:
            return self.words("merge-base", one, other)[0]
        except GitError:
            return None

    def absent(self, objects: Iterable[str]) -> set[str]:
        """Those of `objects` that this copy lacks."""
        wanted = set(objects)
        # cat-file dies on an object that a partial clone was promised; rev-list passes over it.
        present = self.words(
            "rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing",
            "--stdin", stdin=lines(wanted),
        )  # fmt: skip
        return wanted.difference(present)

    def contents(self, blobs: Iterable[str]) -> dict[str, bytes]:
        """Those that are blobs, and present."""
        output = io.BytesIO(self("cat-file", "--batch", "--buffer", stdin=lines(set(blobs))))
        found = {}
        while header := output.readline().split():
            if header[1] != b"missing":
                content = output.read(int(header[2]) + 1)[:-1]
                if header[1] == b"blob":
                    found[header[0].decode()] = content
        return found

    def shallow_boundary(self) -> set[str]:
        """The commits whose parents a shallow clone has cut off."""
        listed = self.directory / os.fsdecode(self("rev-parse", "--git-path", "shallow").strip())
        return set(listed.read_text().split()) if listed.exists() else set()
