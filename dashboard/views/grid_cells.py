"""The grid's cells. A template would take a third of a second over thousands, most of them alike."""

from collections.abc import Iterator, Sequence

from django.utils.html import format_html
from django.utils.safestring import SafeString

from dashboard.insights.grid_columns import Columns, folded_cell
from dashboard.insights.queries.grid import NEWS, Cell, GridRow

CELL_WORDS = {
    "regressed": "broke here",
    "failing": "already failing",
    "fixed": "fixed here",
    "results_changed": "results changed",
    "flaky": "flaky",
    "muted": "muted",
    "imprecise": "imprecise",
    "pass": "all pass",
    "unchecked": "not checked",
}
FOLDED_WORDS = CELL_WORDS | {"partial": "some ops not checked"}


def with_cells(ops: Sequence[str], rows: list[GridRow], columns: Columns) -> list[tuple[GridRow, SafeString]]:
    drawn: dict[tuple[str, Cell], SafeString] = {}

    def cell_html(row: GridRow, name: str, cell: Cell) -> SafeString:
        if html := drawn.get((name, cell)):
            return html
        count = f"{cell.count} " if cell.count else ""
        words = f"{name}: {count}{FOLDED_WORDS[cell.state]}"
        if cell.state in NEWS:
            return format_html(
                '<td data-cell="{0}"><a href="{1}" title="{2}" aria-label="{2}"></a></td>',
                cell.state,
                row.change.url,
                words,
            )
        drawn[name, cell] = format_html('<td data-cell="{}" title="{}"></td>', cell.state, words)
        return drawn[name, cell]

    def line(row: GridRow) -> Iterator[str]:
        for family in columns.families if row.cells else ():
            if folded := [row.cells[at] for at in family.folded]:
                yield cell_html(row, family.title, folded_cell(folded))
            else:
                yield "<td></td>"
            yield from (cell_html(row, ops[at], row.cells[at]) for at in family.apart)

    # Rows without news share one list of cells.
    distinct = {id(row.cells): row for row in rows}
    lines = {key: SafeString("".join(line(row))) for key, row in distinct.items()}
    return [(row, lines[id(row.cells)]) for row in rows]
