from django.http import HttpRequest, HttpResponse

from dashboard.insights.charts import count_chart
from dashboard.insights.grid_columns import columns_of
from dashboard.insights.queries.flaky import RECENT, flakiness
from dashboard.insights.queries.grid import NEWS, GridRow, grid
from dashboard.insights.queries.overview import overview
from dashboard.insights.queries.verdict_card import verdict_card
from dashboard.models import Branch
from dashboard.pages import branch_page, number_in, render_branch
from dashboard.views.grid_cells import CELL_WORDS, FOLDED_WORDS, with_cells
from opcheck.core.verdict import Verdict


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
        verdicts=verdict_card(branch),
        live=bool(found.running or found.unread),
        watchful=True,
    )


@branch_page
def grid_page(request: HttpRequest, branch: Branch) -> HttpResponse:
    query = request.GET
    found = grid(branch, query.get("variant", ""), query.get("tier", ""), number_in(request, "before"))
    only = "moved" if query.get("only") == "moved" else ""
    rows = [row for row in found.rows if not only or _is_eventful(row)] if found else []
    ops, family = found.ops if found else [], query.get("family", "")
    columns = columns_of(ops, found.rows if found else [], family)
    return render_branch(
        request,
        branch,
        "insights/grid.html",
        grid=found,
        only=only,
        family=family,
        columns=columns,
        headings=[(each, [ops[at] for at in each.apart]) for each in columns.families],
        rows=with_cells(ops, rows, columns),
        legend=FOLDED_WORDS if columns.any_folded else CELL_WORDS,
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
    return not quiet or any(cell.state in NEWS for cell in row.cells)
