"""The layers that come from one commit's source."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from changes.git import Git
from dashboard.coverage.scan_results import ScanResult
from dashboard.coverage.scanner import Scanner
from dashboard.models import Repository
from opcheck.ops import OPS
from opcheck.registry.cells import Registry, Site, devices, is_backward
from opcheck.registry.inventory import Inventory, Span
from opcheck.registry.tested import Test

Square = tuple[str, str]
"""A device and a dtype."""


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


class ApiRow(Kernel):
    """One direction of a recorded API, whose own name may hold a `grad`."""

    @property
    def backward(self) -> bool:
        return self.name != self.op


@dataclass(frozen=True)
class Snapshot:
    scanned: bool
    registry: Registry
    kernels: Sequence[Kernel]
    spans: Mapping[str, Sequence[Span]]
    tests: Mapping[str, Sequence[Test]]
    checked_by: Mapping[str, Sequence[str]]


def snapshot_at(repository: Repository, sha: str) -> Snapshot:
    """It may scan for many seconds. A request has `snapshot_for`."""
    keep_snapshot(repository, sha)
    snapshot: Snapshot = ScanResult.of(repository, sha).read()
    return snapshot


def keep_snapshot(repository: Repository, sha: str) -> None:
    result = ScanResult.of(repository, sha)
    result.keep(lambda: _snapshot(repository.git, repository.preset, sha, result.own_ops))


def _snapshot(git: Git, preset: str, sha: str, own_ops: frozenset[str]) -> Snapshot:
    inventory = Scanner(git, preset, more_ops=own_ops).inventory(sha)
    scanned = inventory.scanner is not None
    spans, tests, checked_by = inventory.spans(), inventory.tests(), inventory.checked_by()
    if scanned:
        kernels = _registered(inventory)
    else:  # without the ops that neither the framework nor its target has
        kernels = [each for each in _suite(own_ops) if each.op in checked_by or spans.get(each.op)]
    return Snapshot(
        scanned,
        inventory.registry,
        sorted(kernels, key=lambda each: (each.op, each.legacy, each.backward, len(each.name), each.name)),
        spans,
        tests,
        checked_by,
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


def _suite(own_ops: frozenset[str]) -> list[Kernel]:
    """Only a runner knows which of a repository's own ops have a backward pass, so each gets that row."""
    forward = [Kernel(op, op, False, {}) for op in (*(each.name for each in OPS), *own_ops)]
    backward = (*(op.name for op in OPS if op.backward), *own_ops)
    return forward + [Kernel(op, f"{op}_grad", False, {}) for op in backward]
