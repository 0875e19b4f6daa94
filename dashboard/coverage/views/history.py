from collections import Counter
from functools import lru_cache

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from dashboard.coverage.heatmap import DTYPES, rank
from dashboard.coverage.on_demand import comparison_for, snapshot_for
from dashboard.coverage.scan_results import ScanResult
from dashboard.coverage.snapshots import Square
from dashboard.coverage.trends import History, Trend, count_cells, history_of, trend
from dashboard.coverage.views.base import point_named, repository_page
from dashboard.insights.charts import count_chart
from dashboard.insights.queries.series import Sample, lines
from dashboard.models import Repository
from opcheck.registry.cells import DEVICES

GROUPS_A_PAGE = 50
MOST_POINTS = 200


@repository_page
def trends(request: HttpRequest, repository: Repository) -> HttpResponse:
    point = point_named(repository, request.GET.get("at", ""))
    history = history_of(point.place.branch) if point.place else None
    sha = history.last.change.head.sha if history else point.sha
    scanned = snapshot_for(request, repository, sha).scanned
    context = {"repository": repository, "point": point, "history": history, "scanned": scanned}
    if history and scanned:
        context |= _figures(repository, history, request.GET.get("dtype", ""))
    return render(request, "coverage/trends.html", context)


@lru_cache(maxsize=32)
def _figures(repository: Repository, history: History, dtype: str) -> dict[str, object]:
    now = count_cells(ScanResult.of(repository, history.last.change.head.sha).read().registry)
    gained: Counter[Square] = Counter()
    for _, gains in history.steps:
        gained.update(gains)
    squares = {*now, *gained}
    devices = [device for device in DEVICES if any(device == each for each, _ in squares)]
    dtypes = sorted({each for _, each in squares}, key=lambda name: rank(name, DTYPES))
    chosen = [each for each in dtypes if each == dtype]
    charts = [trend(on, ((on, each) for each in chosen or dtypes), now, history) for on in devices]
    drawn = lines(history.last.branch, [{each.label: _samples(each)} for each in charts], MOST_POINTS)
    return {
        "devices": devices,
        "dtype": "".join(chosen),
        "charts": charts,
        "drawn": [
            (each, count_chart(f"Cells on {each.label}", own, "cells"))
            for each, own in zip(charts, drawn, strict=True)
        ],
        "table": {each: [(now[on, each], gained[on, each]) for on in devices] for each in dtypes},
    }


def _samples(trend: Trend) -> list[Sample]:
    """A line with a step for each change that moved the count, or else for evenly spread ones."""
    samples = [Sample(at, count) for at, (_, count) in zip(trend.positions, trend.counts, strict=True)]
    return [*samples[: -1 : 1 + len(samples) * len(DEVICES) // MOST_POINTS], samples[-1]]


@repository_page
def compare(request: HttpRequest, repository: Repository) -> HttpResponse:
    head = point_named(repository, request.GET.get("head", ""))
    context: dict[str, object] = {"repository": repository, "head": head}
    if typed := request.GET.get("base", "").strip():
        base = point_named(repository, typed)
        comparison = comparison_for(request, repository, base.sha, head.sha)
        context |= {
            "base": base,
            "scanned": comparison.scanned,
            "added": len(comparison.added),
            "removed": len(comparison.removed),
            "page": Paginator(comparison.groups, GROUPS_A_PAGE).get_page(request.GET.get("page")),
        }
    return render(request, "coverage/compare.html", context)
