from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from dashboard.insights.charts import count_chart
from dashboard.insights.queries.flaky import RECENT, flakiness
from dashboard.insights.queries.grid import Cell, Grid, GridRow, grid
from dashboard.insights.queries.overview import overview
from dashboard.models import Branch
from dashboard.pages import branch_page, number_in, render_branch
from dashboard.triage.inbox import needing_attention
from dashboard.triage.models import FollowUp
from opcheck.core.verdict import Move, Verdict

PULLS_SHOWN = 3
CELL_WORDS = {
    "regressed": "broke here",
    "failing": "already failing",
    "fixed": "fixed here",
    "flaky": "flaky",
    "muted": "muted",
    "imprecise": "imprecise",
    "pass": "all pass",
    "unchecked": "not checked",
}
_NEWS = set(Move)


@branch_page
def overview_page(request: HttpRequest, branch: Branch) -> HttpResponse:
    found = overview(branch)
    drawn = any(line.points for line in found.failing)
    return render_branch(
        request,
        branch,
        "insights/overview.html",
        overview=found,
        health=found.health,
        chart=count_chart("Failing cases", found.failing, "failing", wide=True) if drawn else None,
        pulls=needing_attention(branch.repository)[:PULLS_SHOWN],
        owed=FollowUp.objects.owed(branch.repository).count(),
        live=bool(found.running or found.unread),
        watchful=True,
    )


@branch_page
def grid_page(request: HttpRequest, branch: Branch) -> HttpResponse:
    query = request.GET
    found = grid(branch, query.get("variant", ""), query.get("tier", ""), number_in(request, "before"))
    only = "moved" if query.get("only") == "moved" else ""
    rows = [row for row in found.rows if not only or _is_eventful(row)] if found else []
    return render_branch(
        request,
        branch,
        "insights/grid.html",
        grid=found,
        only=only,
        rows=_with_cells(found, rows) if found else [],
        legend=CELL_WORDS,
        live=any(row.verdict == Verdict.PENDING for row in rows),
        watchful=True,
    )


@branch_page
def flaky_page(request: HttpRequest, branch: Branch) -> HttpResponse:
    return render_branch(
        request, branch, "insights/flaky.html", found=flakiness(branch.repository), recent=RECENT
    )


def _is_eventful(row: GridRow) -> bool:
    quiet = row.verdict in (Verdict.UNCHANGED, Verdict.NOT_RUN)
    return not quiet or any(cell.state in _NEWS for cell in row.cells)


def _with_cells(found: Grid, rows: list[GridRow]) -> list[tuple[GridRow, SafeString]]:
    """A template would take a third of a second over these thousands of cells, most of them alike."""
    drawn: dict[tuple[str, Cell], SafeString] = {}

    def cell_html(row: GridRow, op: str, cell: Cell) -> SafeString:
        if html := drawn.get((op, cell)):
            return html
        count = f"{cell.count} " if cell.count else ""
        words = f"{op}: {count}{CELL_WORDS[cell.state]}"
        if cell.state in _NEWS:
            return format_html(
                '<td data-cell="{0}"><a href="{1}" title="{2}" aria-label="{2}"></a></td>',
                cell.state,
                row.change.url,
                words,
            )
        drawn[op, cell] = format_html('<td data-cell="{}" title="{}"></td>', cell.state, words)
        return drawn[op, cell]

    # Rows without news share one list of cells.
    distinct = {id(row.cells): row for row in rows}
    lines = {
        key: SafeString("".join([cell_html(row, *pair) for pair in zip(found.ops, row.cells, strict=False)]))
        for key, row in distinct.items()
    }
    return [(row, lines[id(row.cells)]) for row in rows]
