"""What parsers have learned from blobs. A blob never changes, so it is parsed once."""

import hashlib
import io
import pickle
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from opcheck import naming

T = TypeVar("T")
Reader = Callable[[Collection[str]], Mapping[str, bytes]]
"""Gives the content of blobs, less those that cannot be had."""

MOST_ROWS = 100_000
_BATCH = 500


class Blobs:
    """`store` is a file that keeps results between processes. Without it, or if it fails, all still works."""

    def __init__(self, read: Reader, store: Path | None = None) -> None:
        self._read = read
        self._store = store
        self._learned: dict[str, dict[str, Any]] = defaultdict(dict)
        self._absent: set[str] = set()
        self._latest: dict[object, tuple[object, Any]] = {}

    def learn(self, parse: Callable[..., T], files: Mapping[str, str]) -> dict[str, T]:
        """`parse` of each file's text, by path. Blobs joined by spaces are parsed together."""
        learned = self._learned[parse.__name__]
        wanted = sorted(set(files.values()).difference(learned, self._absent))
        prefix = f"{scan_version()} {parse.__name__} "
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            learned.update(self._load(prefix, batch))
            if unknown := [key for key in batch if key not in learned]:
                fresh = dict(self._parse(parse, unknown))
                learned.update(fresh)
                self._save(prefix, fresh)
        return {path: learned[key] for path, key in files.items() if key in learned}

    def derive(self, compute: Callable[..., T], *inputs: object) -> T:
        """`compute(*inputs)`, or its last result. From one commit to the next most inputs stay the same."""
        if compute not in self._latest or self._latest[compute][0] != inputs:
            self._latest[compute] = (inputs, compute(*inputs))
        result: T = self._latest[compute][1]
        return result

    def keep(self, compute: Callable[[], T], key: str) -> T:
        """`compute()`, stored under a `key` that changes whenever its result may."""
        prefix = f"{scan_version()} {compute.__name__} "
        if not (stored := self._load(prefix, [key])):
            stored = {key: compute()}
            self._save(prefix, stored)
        result: T = stored[key]
        return result

    def _parse(self, parse: Callable[..., T], keys: Sequence[str]) -> Iterator[tuple[str, T]]:
        contents = self._read({blob for key in keys for blob in key.split()})
        for key in keys:
            if all(blob in contents for blob in key.split()):
                yield key, parse(*(_decode(contents[blob]) for blob in key.split()))
            else:
                self._absent.add(key)

    def _load(self, prefix: str, keys: Sequence[str]) -> dict[str, Any]:
        if self._store:
            with suppress(sqlite3.Error), _database(self._store) as database:
                rows = database.execute(
                    f"SELECT key, value FROM learned WHERE key IN ({', '.join('?' * len(keys))})",
                    [prefix + key for key in keys],
                )
                # Only `_save` writes these, into a file that is as private as the server's secret key.
                return {key.removeprefix(prefix): pickle.loads(zlib.decompress(value)) for key, value in rows}
        return {}

    def _save(self, prefix: str, results: Mapping[str, Any]) -> None:
        if self._store and results:
            rows = [(prefix + key, zlib.compress(pickle.dumps(value), 1)) for key, value in results.items()]
            with suppress(sqlite3.Error), _database(self._store) as database:
                database.executemany("INSERT OR IGNORE INTO learned VALUES (?, ?)", rows)
                database.execute(
                    "DELETE FROM learned WHERE rowid <= (SELECT max(rowid) FROM learned) - ?", [MOST_ROWS]
                )


def digest(parts: Iterable[str]) -> int:
    """Tells whether a piece of a file changed."""
    return zlib.crc32("\n".join(parts).encode())


@contextmanager
def _database(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path, timeout=10)) as database, database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute("PRAGMA synchronous=NORMAL")
        database.execute("CREATE TABLE IF NOT EXISTS learned (key TEXT PRIMARY KEY, value BLOB NOT NULL)")
        yield database


def _decode(content: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors="replace").read()


def scan_version() -> str:
    """Changes whenever the scan's results may."""
    borrowed = hashlib.sha256(Path(naming.__file__).read_bytes()).hexdigest()[:12]
    return digest_of_sources(Path(__file__).parent) + borrowed


@cache
def digest_of_sources(folder: Path) -> str:
    sources = sorted(folder.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
