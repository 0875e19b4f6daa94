"""Moved cells as people read them: a kernel on a device, with its dtypes together."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from dashboard.coverage.heatmap import DTYPES, rank
from dashboard.coverage.models import CellMove


@dataclass(frozen=True)
class MoveGroup:
    moves: list[CellMove]

    @property
    def first(self) -> CellMove:
        return self.moves[0]

    @property
    def where(self) -> str:
        """A GPU's backend needs its builds beside it, and so does any that moved in only some."""
        backend, profiles = self.first.backend, self.first.profiles.split()
        return backend if backend == "xpu" or "cpu" in profiles else f"{backend} ({', '.join(profiles)})"

    @property
    def untested(self) -> list[str]:
        return [move.dtype for move in self.moves if move.untested]


def grouped(moves: Iterable[CellMove]) -> list[MoveGroup]:
    groups = defaultdict(list)
    for move in sorted(moves, key=lambda move: rank(move.dtype, DTYPES)):
        groups[not move.added, move.kernel, move.legacy, move.backend, move.profiles].append(move)
    return [MoveGroup(moves) for _, moves in sorted(groups.items())]
