"""The layers that come from one commit's source."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from changes.git import Git
from dashboard.coverage.scanner import Scanner
from dashboard.models import Repository
from opcheck.ops import OPS
from opcheck.registry.cells import Registry, Site, devices, is_backward
from opcheck.registry.inventory import Inventory, Span
from opcheck.registry.tested import Test

Square = tuple[str, str]
"""A device and a dtype."""

# Scans gain nothing from running side by side, and the second may be of the same commit.
_scanning = threading.Lock()


@dataclass(frozen=True)
class Kernel:
    """A row of the matrix. Without a scanner, each op has one for each direction, with no sites."""

    op: str
    name: str
    legacy: bool
    sites: Mapping[Square, Site]

    @property
    def backward(self) -> bool:
        return is_backward(self.name)


@dataclass(frozen=True)
class Snapshot:
    scanned: bool
    registry: Registry
    kernels: Sequence[Kernel]
    spans: Mapping[str, Sequence[Span]]
    tests: Mapping[str, Sequence[Test]]
    checked_by: Mapping[str, Sequence[str]]


def snapshot_at(repository: Repository, sha: str) -> Snapshot:
    with _scanning:
        return _snapshot(repository.git, repository.preset, sha)


@lru_cache(maxsize=3)
def _snapshot(git: Git, preset: str, sha: str) -> Snapshot:
    inventory = Scanner(git, preset).inventory(sha)
    scanned = inventory.scanner is not None
    kernels = _registered(inventory) if scanned else _suite()
    return Snapshot(
        scanned,
        inventory.registry,
        sorted(kernels, key=lambda each: (each.op, each.legacy, each.backward, len(each.name), each.name)),
        inventory.spans(),
        inventory.tests(),
        inventory.checked_by(),
    )


def _registered(inventory: Inventory) -> list[Kernel]:
    squares: dict[tuple[str, bool], dict[Square, Site]] = defaultdict(dict)
    ops = {}
    for cell, site in sorted(inventory.registry.cells.items()):
        if (key := (cell.kernel, cell.legacy)) not in ops:
            ops[key] = inventory.op_of(cell)
        for device in devices(cell.backend, site.profiles):
            squares[key].setdefault((device, cell.dtype), site)
    return [Kernel(ops[key], *key, sites) for key, sites in squares.items()]


def _suite() -> list[Kernel]:
    forward = [Kernel(op.name, op.name, False, {}) for op in OPS]
    return forward + [Kernel(op.name, f"{op.name}_grad", False, {}) for op in OPS if op.backward]
