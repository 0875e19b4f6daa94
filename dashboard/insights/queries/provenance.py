"""Whose results a page shows, where they are not those of the branch's tip."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dashboard.insights.queries.lanes import Standing
from dashboard.insights.queries.refs import ChangeRef, refs_at
from dashboard.models import Branch


@dataclass(frozen=True)
class Provenance:
    variant: str
    at: ChangeRef | None
    """The latest change at which any case ran."""
    behind: int
    """How many changes have come since."""
    no_import_at: ChangeRef | None
    """The latest change with results, if the framework does not import there."""
    older: int
    """How many cases last ran before `at`, as those of the night's tiers."""
    oldest: ChangeRef | None


class Dating:
    """Names the changes that some standings' results are from, with one query."""

    def __init__(self, branch: Branch, standings: Sequence[Standing]) -> None:
        self._tip = branch.length - 1
        positions = [reading.position for each in standings for reading in each.readings]
        positions += [position for each in standings for _, position in each.unsettled.values()]
        self.changes = refs_at(branch, positions)

    def unless_tip(self, positions: Iterable[int]) -> ChangeRef | None:
        """The change at the newest of them."""
        newest = max(positions, default=self._tip)
        return None if newest == self._tip else self.changes[newest]

    def provenance(self, standing: Standing) -> Provenance:
        latest = standing.latest
        used = [
            (reading.position, count)
            for number, reading in enumerate(standing.readings)
            if (count := standing.sources.count(number))
        ]
        newest = used[0][0] if used else latest.position
        older = sum(count for position, count in used if position < newest)
        return Provenance(
            standing.variant,
            self.changes[newest] if used else None,
            self._tip - newest,
            None if latest.imports else self.changes[latest.position],
            older,
            self.changes[used[-1][0]] if older else None,
        )
