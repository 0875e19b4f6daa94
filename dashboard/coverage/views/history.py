from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from dashboard.coverage.assessing import as_row, scanner_for
from dashboard.coverage.grouping import grouped
from dashboard.coverage.heatmap import DTYPES, rank
from dashboard.coverage.trends import count_cells, history_of, trend
from dashboard.coverage.views.base import point_named, repository_page
from dashboard.models import Repository
from opcheck.registry.cells import DEVICES
from opcheck.registry.impact import moves

GROUPS_A_PAGE = 100


@repository_page
def trends(request: HttpRequest, repository: Repository) -> HttpResponse:
    point = point_named(repository, request.GET.get("at", ""))
    history = history_of(point.place.branch) if point.place else None
    inventory = scanner_for(repository).inventory(history.last.change.head.sha if history else point.sha)
    context = {"repository": repository, "point": point, "history": history, "scanned": inventory.scanner}
    if history and inventory.scanner:
        now = count_cells(inventory.registry)
        squares = set(now).union(*(gains for _, gains in history.steps))
        devices = [device for device in DEVICES if any(device == each for each, _ in squares)]
        dtypes = sorted({dtype for _, dtype in squares}, key=lambda name: rank(name, DTYPES))
        chosen = [dtype for dtype in dtypes if dtype == request.GET.get("dtype")]
        context |= {
            "devices": devices,
            "dtype": "".join(chosen),
            "charts": [trend(on, ((on, each) for each in chosen or dtypes), now, history) for on in devices],
            "table": {each: [trend(on, [(on, each)], now, history) for on in devices] for each in dtypes},
        }
    return render(request, "coverage/trends.html", context)


@repository_page
def compare(request: HttpRequest, repository: Repository) -> HttpResponse:
    head = point_named(repository, request.GET.get("head", ""))
    context: dict[str, object] = {"repository": repository, "head": head}
    if typed := request.GET.get("base", "").strip():
        base, scanner = point_named(repository, typed), scanner_for(repository)
        before, after = scanner.inventory(base.sha), scanner.inventory(head.sha)
        added = [as_row(move, added=True) for move in moves(after, before)]
        removed = [as_row(move, added=False) for move in moves(before, after)]
        context |= {
            "base": base,
            "scanned": after.scanner,
            "added": len(added),
            "removed": len(removed),
            "page": Paginator(grouped(added + removed), GROUPS_A_PAGE).get_page(request.GET.get("page")),
        }
    return render(request, "coverage/compare.html", context)
