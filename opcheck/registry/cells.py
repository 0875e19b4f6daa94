"""Cells of kernel × backend × dtype, and the difference between two commits' cells."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

PROFILES = ("cpu", "cuda", "rocm", "xpu")
DEVICES = ("cpu", "onednn", "cuda", "rocm", "xpu")
"""Where a cell runs. A backend alone does not say: `gpu` is CUDA in one build and ROCm in another."""


LONGEST_NAME = 200


class Cell(NamedTuple):
    kernel: str
    backend: str
    dtype: str
    legacy: bool = False


class Site(NamedTuple):
    """Where a cell is registered, and the builds that have it."""

    path: str
    line: int
    profiles: frozenset[str]


class Unresolved(NamedTuple):
    """Something that may register a kernel, and gave no cell or an uncertain one."""

    path: str
    line: int
    reason: str


@dataclass(frozen=True)
class Registry:
    cells: Mapping[Cell, Site] = field(default_factory=dict)
    unresolved: tuple[Unresolved, ...] = ()
    unread: frozenset[str] = frozenset()
    """Files that this clone lacks."""

    def table(self, profile: str | None, *, legacy: bool = False) -> dict[str, dict[str, list[str]]]:
        """Dtypes by backend by kernel, for one build or for any."""
        table: dict[str, dict[str, list[str]]] = {}
        for cell, site in sorted(self.cells.items()):
            if cell.legacy == legacy and (profile is None or profile in site.profiles):
                table.setdefault(cell.kernel, {}).setdefault(cell.backend, []).append(cell.dtype)
        return table

    def beyond(self, other: "Registry") -> Iterator[tuple[Cell, Site]]:
        """The cells that some build has here and not in `other`, each with only those builds."""
        if other.cells is self.cells:
            return
        for cell, site in self.cells.items():
            theirs = other.cells.get(cell)
            if theirs is None:
                if site.path not in other.unread:
                    yield cell, site
            elif not site.profiles <= theirs.profiles:
                yield cell, site._replace(profiles=site.profiles - theirs.profiles)


def devices(backend: str, profiles: frozenset[str]) -> list[str]:
    if backend.startswith("gpu"):
        return sorted(profiles)
    return [backend]


def is_backward(kernel: str) -> bool:
    # Not `adam_dense_param_sparse_grad`, which is a forward kernel that takes a sparse gradient.
    return "_grad_" in f"{kernel}_" and "_dense_param_" not in kernel
