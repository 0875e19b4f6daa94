"""A repository that borrows a clone's objects, and holds its uncommitted edits as a commit."""

import os
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from changes.diffs import SUBMODULE_MODE
from changes.git import Git, run_git
from opwatch.checking.clone import Clone

SUBJECT = "Uncommitted edits"
# Each of these would write to the clone, or run the user's programs.
_QUIET = ("core.splitIndex=false", "core.fsmonitor=false", f"core.hooksPath={os.devnull}",
          "core.safecrlf=false", "index.sparse=false")  # fmt: skip


@dataclass(frozen=True)
class Store:
    git: Git

    @classmethod
    def borrowing(cls, clone: Clone, folder: Path) -> "Store":
        """Made anew, but for the blobs that it has fetched for a partial clone."""
        for name in ("edits", "shallow", "modules", "config", "objects/info/alternates"):
            shutil.rmtree(folder / name, ignore_errors=True)
            (folder / name).unlink(missing_ok=True)
        [object_format] = clone.git.words("rev-parse", "--show-object-format")
        run_git("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}", str(folder))
        store = cls(Git(folder))
        # The clone's remotes supply missing blobs, and the addresses of submodules.
        store.git("config", "include.path", str(clone.path("config")))
        with (folder / "config").open("a") as config:
            config.write("[core]\nbare = true\n[gc]\nauto = 0\n[maintenance]\nauto = false\n")
        if clone.path("shallow").exists():
            shutil.copyfile(clone.path("shallow"), folder / "shallow")
        (folder / "modules").symlink_to(clone.path("modules"))
        (folder / "edits").mkdir()
        store._borrow(folder / "edits")
        store._borrow(clone.path("objects"))
        store._borrow_submodules(clone)
        return store

    def snapshot(self, clone: Clone, head: str, left_out: Collection[str] = ()) -> str:
        """A commit of all that `git add --all` would take, in submodules too. Without edits it is `head`.

        The paths in `left_out` count as ignored.
        """
        tree = self._tree_of(clone, left_out)
        if [tree] == clone.git.words("rev-parse", f"{head}^{{tree}}"):
            return head
        # The same edits are the same commit, and so have their results.
        [when] = clone.git.words("rev-list", "--no-walk", "--no-commit-header", "--format=%ct", head)
        name, email = (clone.setting(key).replace("\n", " ") for key in ("user.name", "user.email"))
        who = f"{name or 'unknown'} <{email}> {when} +0000"
        parents = [f"parent {each}" for each in (head, clone.git.resolve("MERGE_HEAD")) if each]
        commit = "\n".join([f"tree {tree}", *parents, f"author {who}", f"committer {who}", "", SUBJECT, ""])
        made = self._write(clone, "hash-object", "-w", "-t", "commit", "--literally", "--stdin",
                           stdin=commit.encode())  # fmt: skip
        return made.decode().strip()

    def _borrow_submodules(self, clone: Clone) -> None:
        """One that was added in place is not under the clone's `modules`."""
        for inner in _submodules(clone, _index(clone)).values():
            self._borrow(inner.path("objects"))
            self._borrow_submodules(inner)

    def _tree_of(self, clone: Clone, left_out: Collection[str]) -> str:
        entries = _index(clone)
        others = _list(clone, "--others", "--exclude-standard")
        untracked = [path for path in others if os.fsdecode(path) not in left_out]
        inner = _submodules(clone, entries, untracked)
        unmerged = (entry.path for entry in entries if entry.stage != b"0")
        edited = {*_list(clone, "--modified"), *unmerged}.difference(inner)
        links = []
        for path, each in inner.items():
            self._borrow(each.path("objects"))
            if head := each.git.resolve("HEAD"):
                links.append(f"{SUBMODULE_MODE} {self.snapshot(each, head)} 0\t".encode() + path)

        # Whether line endings are converted depends on what the index has for the file.
        staged = [entry.blob for entry in entries if entry.path in edited and not entry.is_submodule]
        if held := set(staged) - clone.git.absent(staged):
            pack = clone.git("pack-objects", "--quiet", "--stdout", stdin="\n".join([*held, ""]).encode())
            self._write(clone, "unpack-objects", "-q", stdin=pack)

        with TemporaryDirectory(dir=self.git.directory) as scratch:
            update = partial(self._write, clone, "update-index", "-z", index=Path(scratch, "index"))
            update("--index-info", stdin=_joined([entry.line for entry in entries]))
            files = [*sorted(edited), *(path for path in untracked if not path.endswith(b"/"))]
            update("--add", "--remove", "--replace", "--stdin", stdin=_joined(files))
            update("--index-info", stdin=_joined(links))
            return self._write(clone, "write-tree", "--missing-ok", index=Path(scratch, "index")).decode()[
                :-1
            ]

    def _write(self, clone: Clone, *args: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
        """Out of sight of the clone's objects: git touches the file of one that it finds to exist."""
        own = self.git.directory
        env = {"GIT_OBJECT_DIRECTORY": str(own / "edits"), "GIT_INDEX_FILE": str(index or own / "index")}
        return _run(clone, "-c", f"lfs.storage={own / 'edits' / 'lfs'}", *args, stdin=stdin, env=env)

    def _borrow(self, objects: Path) -> None:
        with (self.git.directory / "objects/info/alternates").open("ab") as alternates:
            alternates.write(os.fsencode(objects) + b"\n")


@dataclass(frozen=True)
class _Entry:
    line: bytes
    mode: str
    blob: str
    stage: bytes
    path: bytes

    @property
    def is_submodule(self) -> bool:
        return self.mode == SUBMODULE_MODE


def _index(clone: Clone) -> list[_Entry]:
    entries = []
    for line in _list(clone, "--stage") if clone.top else ():
        about, _, path = line.partition(b"\t")
        mode, blob, stage = about.split()
        entries.append(_Entry(line, mode.decode(), blob.decode(), stage, path))
    return entries


def _submodules(
    clone: Clone, entries: Sequence[_Entry], untracked: Collection[bytes] = ()
) -> dict[bytes, Clone]:
    """Those that are checked out, by path. Git lists an untracked repository as a folder."""
    paths = [entry.path for entry in entries if entry.is_submodule]
    paths += [path[:-1] for path in untracked if path.endswith(b"/")]
    folders = {path: clone.top / os.fsdecode(path) for path in paths} if clone.top else {}
    return {path: Clone.find(folder) for path, folder in folders.items() if (folder / ".git").exists()}


def _list(clone: Clone, *which: str) -> list[bytes]:
    return _run(clone, "ls-files", "-z", *which).split(b"\0")[:-1]


def _run(clone: Clone, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes:
    settings = (word for each in _QUIET for word in ("-c", each))
    return run_git("-C", str(clone.top), *settings, *args, stdin=stdin, env=env)


def _joined(records: Sequence[bytes]) -> bytes:
    return b"".join(record + b"\0" for record in records)
