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
    states = [[cell.state for cell in cells] for cells in zip(*distinct, strict=True)] or [[] for _ in ops]
    shown = [at for at, own in enumerate(states) if len(ops) <= FEW_OPS or set(own) - {"unchecked"}]
    families = []
    for title, own in by_family(shown, ops.__getitem__).items():
        apart = own
        if len(shown) > FEW_OPS and title != unfolded:
            news = {at: found for at in own if (found := _weightiest_news(states[at]))}
            apart = sorted(sorted(news, key=news.__getitem__)[:MOST_WITH_NEWS])
        families.append(FamilyColumns(title, sorted(set(own) - set(apart)), apart))
    left_out = set(range(len(ops))).difference(shown)
    return Columns(families, by_family(ops[at] for at in sorted(left_out)))


def folded_cell(cells: Sequence[Cell]) -> Cell:
    """The worst of them. It is `partial` where that would look well, though some were not checked."""
    counts: Counter[str] = Counter()
    for cell in cells:
        counts[cell.state] += cell.count or 1
    state = next(filter(counts.get, _WORST_FIRST), "unchecked")
    if state in ("imprecise", "pass") and counts["unchecked"]:
        return Cell("partial")
    return Cell(state, 0 if state in ("pass", "unchecked") else counts[state])


def _weightiest_news(states: list[str]) -> tuple[int, int] | None:
    """Its place among the kinds of news, and then how long ago it last came."""
    return next(((rank, states.index(move)) for rank, move in enumerate(NEWS) if move in states), None)
