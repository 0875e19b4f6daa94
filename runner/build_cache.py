"""Folders that are dear to make, kept by a digest of what went into them, under a limit on disk."""

import fcntl
import hashlib
import json
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from opcheck.core.errors import Stopped
from runner.locks import try_lock


@dataclass(frozen=True)
class Shelf:
    """An entry is a folder, a `.size` file that says it is whole, and a `.lock` that its users share."""

    root: Path
    limit: int

    @contextmanager
    def use(self, ingredients: object, make: Callable[[Path], None], stop: threading.Event) -> Iterator[Path]:
        """The folder for `ingredients`, which `make` fills in place, since environments cannot be moved."""
        self.root.mkdir(parents=True, exist_ok=True)
        folder = self.root / hashlib.sha256(json.dumps(ingredients).encode()).hexdigest()[:24]
        size = folder.with_suffix(".size")
        with folder.with_suffix(".lock").open("w") as lock:
            while not (try_lock(lock, shared=True) and size.exists()):
                fcntl.flock(lock, fcntl.LOCK_UN)
                if try_lock(lock):
                    if not size.exists():
                        _fill(folder, make)
                elif stop.wait(0.1):  # another run is making it
                    raise Stopped
            size.touch()
            self._evict(sparing=size)
            yield folder

    def remove_unused_since(self, moment: float) -> None:
        if self.root.exists():
            self._evict(unused_since=moment)

    def _evict(self, sparing: Path | None = None, unused_since: float = 0) -> None:
        """Least recently used first. What is in use stays, even over the limit."""
        with (self.root / "eviction.lock").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            sizes = {path: int(path.read_text() or 0) for path in self.root.glob("*.size")}
            # A folder without a size was being made when its runner was killed.
            debris = [path for path in self.root.glob("*/") if path.with_suffix(".size") not in sizes]
            excess = sum(sizes.values()) - self.limit
            for entry in [*debris, *sorted(sizes, key=lambda path: path.stat().st_mtime_ns)]:
                size = entry.with_suffix(".size")
                with entry.with_suffix(".lock").open("w") as lock:
                    if size == sparing or not try_lock(lock):
                        continue
                    if excess > 0 or not size.exists() or size.stat().st_mtime < unused_since:
                        size.unlink(missing_ok=True)
                        shutil.rmtree(entry.with_suffix(""), ignore_errors=True)
                        excess -= sizes.get(size, 0)


def _fill(folder: Path, make: Callable[[Path], None]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        make(folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    folder.with_suffix(".size").write_text(str(sum(path.lstat().st_size for path in folder.rglob("*"))))
