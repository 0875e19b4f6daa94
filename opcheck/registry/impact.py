"""What a change does to ops and their coverage."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from opcheck.registry.blobs import scan_version
from opcheck.registry.cells import LONGEST_NAME, Cell, Site, Unresolved, devices, is_backward
from opcheck.registry.inventory import Inventory
from opcheck.registry.suite import bindings_version, last_name
from opcheck.registry.tested import covers

MOST_FUNCTIONS = 500


@dataclass(frozen=True)
class Move:
    """A cell that came or went. Its site names only the builds where it did."""

    op: str
    cell: Cell
    site: Site
    untested: bool = False


@dataclass(frozen=True)
class Impact:
    ops: dict[str, list[str]]
    """Each touched op, with the suite's ops that check it."""
    shared: bool
    added: list[Move]
    removed: list[Move]
    unresolved: list[Unresolved]
    """What the scan could not resolve in the edited files."""
    functions: tuple[str, ...] = ()
    """Edited public functions that are no op's. One counts as an op where its calls are recorded."""

    @property
    def unchecked(self) -> list[str]:
        return [op for op, checked_by in self.ops.items() if not checked_by]

    def with_apis(self, reaching: Callable[[str], Collection[str]]) -> "Impact":
        """Recorded APIs check ops too."""
        return replace(self, ops=checked_with_apis(self.ops, self.functions, reaching))


def checked_with_apis(
    ops: Mapping[str, Sequence[str]], functions: Iterable[str], reaching: Callable[[str], Collection[str]]
) -> dict[str, list[str]]:
    found = {op: [*checked_by, *sorted(reaching(op))] for op, checked_by in ops.items()}
    for function in functions:
        if apis := reaching(function):
            own = found.setdefault(last_name(function), [])
            own += sorted(set(apis).difference(own))
    return dict(sorted(found.items()))


def assess(before: Inventory, after: Inventory, paths: Collection[str]) -> Impact:
    added, removed, unresolved = [], [], []
    if after.may_move_cells(paths):
        added, removed = moves(after, before), moves(before, after)
        unresolved = [each for each in after.registry.unresolved if each.path in paths]
    reaches = list(after.reach(before, paths))
    ops = {move.op for move in added + removed}.union(*(reach.ops for reach in reaches))
    ops = {op for op in ops if 0 < len(op) <= LONGEST_NAME}
    checked_by = after.checked_by() if ops else {}
    return Impact(
        ops={op: list(checked_by.get(op, ())) for op in sorted(ops)},
        shared=any(reach.shared for reach in reaches),
        added=_with_tests(added, after),
        removed=removed,
        unresolved=unresolved,
        functions=tuple(sorted({name for reach in reaches for name in reach.functions})[:MOST_FUNCTIONS]),
    )


def basis_of(preset: str, suite: Iterable[str]) -> str:
    """A digest of all that decides an impact, apart from the change itself."""
    return hashlib.sha256(
        " ".join([scan_version(), bindings_version(), preset, *sorted(set(suite))]).encode()
    ).hexdigest()[:16]


def moves(having: Inventory, lacking: Inventory) -> list[Move]:
    gained = sorted(having.registry.beyond(lacking.registry))
    return [Move(having.op_of(cell), cell, site) for cell, site in gained]


def _with_tests(added: list[Move], after: Inventory) -> list[Move]:
    tests = after.tests({move.op for move in added}) if added else {}

    def tested(move: Move) -> bool:
        return any(
            covers(tests.get(move.op, ()), device, move.cell.dtype, is_backward(move.cell.kernel))
            for device in devices(move.cell.backend, move.site.profiles)
        )

    return [replace(move, untested=not tested(move)) for move in added]
