"""The cells that came and went between two commits."""

from dataclasses import dataclass
from functools import cached_property

from dashboard.coverage.assessing import as_row, scanner_for
from dashboard.coverage.grouping import MoveGroup, grouped
from dashboard.coverage.scan_results import ScanResult
from dashboard.models import Repository
from opcheck.registry.impact import Move, moves


@dataclass(frozen=True)
class Comparison:
    scanned: bool
    added: list[Move]
    removed: list[Move]

    @property
    def moved(self) -> list[tuple[Move, bool]]:
        """Each with whether it was added."""
        return [(move, True) for move in self.added] + [(move, False) for move in self.removed]

    @cached_property
    def groups(self) -> list[MoveGroup]:
        return grouped([as_row(move, added=added) for move, added in self.moved])


def keep_comparison(repository: Repository, base: str, head: str) -> None:
    def scan() -> Comparison:
        scanner = scanner_for(repository)
        before, after = scanner.inventory(base), scanner.inventory(head)
        return Comparison(after.scanner is not None, moves(after, before), moves(before, after))

    ScanResult.of(repository, base, head).keep(scan)
