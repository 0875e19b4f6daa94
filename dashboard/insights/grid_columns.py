"""The grid's columns. Among hundreds of ops, only those with news get one of their own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from dashboard.insights.queries.grid import NEWS, Cell, GridRow
from opcheck.grouping import FEW_OPS, by_family

MOST_WITH_NEWS = 5
"""Of one family. An edit of shared code can move every op."""
_WORST_FIRST = (*NEWS, "failing", "imprecise", "pass")


@dataclass(frozen=True)
class FamilyColumns:
    """Ops are given by their place in a row's cells."""

    title: str
    folded: list[int]
    """They share the family's column."""
    apart: list[int]


@dataclass(frozen=True)
class Columns:
    families: list[FamilyColumns]
    unchecked: dict[str, list[str]]
    """By family, the ops that have no column, as no row checked them."""

    @property
    def any_folded(self) -> bool:
        return any(family.folded for family in self.families)

    @property
    def unchecked_count(self) -> int:
        return sum(map(len, self.unchecked.values()))

    def __len__(self) -> int:
        return sum(1 + len(family.apart) for family in self.families)


def columns_of(ops: Sequence[str], rows: Sequence[GridRow], unfolded: str = "") -> Columns:
    """`unfolded` is the title of a family to show whole."""
    distinct = {id(row.cells): row.cells for row in rows if row.cells}.values()
    worst = [
        min((_RANKS.get(cell.state, _UNCHECKED) for cell in cells), default=_UNCHECKED)
        for cells in zip(*distinct, strict=True)
    ] or [_UNCHECKED] * len(ops)
    shown = [at for at, rank in enumerate(worst) if rank != _UNCHECKED or len(ops) <= FEW_OPS]
    families = []
    for title, own in by_family(shown, ops.__getitem__).items():
        apart = own
        if len(shown) > FEW_OPS and title != unfolded:
            with_news = (at for at in own if worst[at] < len(NEWS))
            apart = sorted(sorted(with_news, key=worst.__getitem__)[:MOST_WITH_NEWS])
        families.append(FamilyColumns(title, sorted(set(own) - set(apart)), apart))
    left_out = set(range(len(ops))).difference(shown)
    return Columns(families, by_family(ops[at] for at in sorted(left_out)))


def folded_cell(cells: Sequence[Cell]) -> Cell:
    """The worst of them. It is `partial`, with the number of ops left out, where that would look well."""
    counts: Counter[str] = Counter()
    for cell in cells:
        counts[cell.state] += cell.count or 1
    state = next(filter(counts.get, _WORST_FIRST), "unchecked")
    if state in ("imprecise", "pass") and counts["unchecked"]:
        return Cell("partial", counts["unchecked"])
    return Cell(state, 0 if state in ("pass", "unchecked") else counts[state])


_RANKS: dict[str, int] = {state: rank for rank, state in enumerate(_WORST_FIRST)}
_UNCHECKED = len(_RANKS)
