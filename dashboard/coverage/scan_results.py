"""Whole results of scans, in the home: a worker writes them, and the web process only reads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.cache.backends.filebased import FileBasedCache

from dashboard.coverage.reported_ops import reported_ops
from dashboard.models import Repository
from opcheck.ops import OPS
from opcheck.registry.blobs import digest_of_sources
from opcheck.registry.impact import basis_of

MOST_FILES = 200
KEPT_SECONDS = 86400
"""A partial clone may have gained files since."""


class NotScanned(LookupError):
    pass


@dataclass(frozen=True)
class ScanResult:
    """Where one is kept. It is named by all that decides it."""

    folder: Path
    source: str
    preset: str
    own_ops: frozenset[str]
    commits: tuple[str, ...]

    @classmethod
    def of(cls, repository: Repository, *commits: str) -> "ScanResult":
        """Of one commit, or of the way from one to another."""
        folder, own_ops = settings.OPWATCH_HOME / "scan-results", frozenset(reported_ops(repository))
        return cls(folder, repository.source, repository.preset, own_ops, commits)

    def read(self) -> Any:
        """Raises NotScanned."""
        return _read(self)

    def keep(self, scan: Callable[[], object]) -> None:
        if not self._files.has_key(self._key):
            self._files.set(self._key, scan())

    @property
    def _files(self) -> FileBasedCache:
        """Pickles, in a folder that is as private as the server's secret key."""
        options = {"MAX_ENTRIES": MOST_FILES, "CULL_FREQUENCY": 10}
        return FileBasedCache(str(self.folder), {"TIMEOUT": KEPT_SECONDS, "OPTIONS": options})

    @property
    def _key(self) -> str:
        code = digest_of_sources(Path(__file__).parent)
        basis = basis_of(f"{self.source} {self.preset} {code}", [*(op.name for op in OPS), *self.own_ops])
        return "-".join([basis, *self.commits])


@lru_cache(maxsize=6)
def _read(result: ScanResult) -> Any:
    if (found := result._files.get(result._key)) is None:
        raise NotScanned
    return found
