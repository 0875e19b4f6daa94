from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from dashboard.coverage.heatmap import HeatMap, Row, in_order
from dashboard.coverage.matrix import LAYERS
from dashboard.coverage.models import CellMove
from dashboard.coverage.points import Point
from dashboard.coverage.snapshots import Kernel
from dashboard.coverage.views.base import layers_at, repository_page
from dashboard.models import Change, Check, OpSummary, Repository
from opcheck.registry.cells import Site

ITEMS_A_PAGE = 20
RESULTS_SHOWN = 40


@dataclass(frozen=True)
class Origin:
    """Cells that one change added. It is None where they are older than the history read so far."""

    kernel: Kernel
    device: str
    dtypes: list[str]
    site: Site
    change: Change | None


@dataclass(frozen=True)
class Result:
    change: Change
    summaries: list[OpSummary]

    @property
    def failing(self) -> int:
        return sum(each.failing for each in self.summaries)

    @property
    def checked(self) -> int:
        return sum(each.checked for each in self.summaries)

    @property
    def state(self) -> str:
        if self.failing:
            return "wrong"
        return (
            "imprecise"
            if any(each.imprecise for each in self.summaries)
            else "pass"
            if self.checked
            else "unsupported"
        )


@repository_page
def op_detail(request: HttpRequest, repository: Repository, op: str) -> HttpResponse:
    if not op.isprintable():
        raise Http404
    matrix, point, context = layers_at(request, repository)
    snapshot = matrix.snapshot
    kernels = [kernel for kernel in snapshot.kernels if kernel.op == op]
    changes = repository.changes.filter(point.so_far(), assessment__ops__op=op).select_related(
        "head", "pull_request"
    )
    touching = Paginator(changes.order_by("-id"), ITEMS_A_PAGE).get_page(request.GET.get("changes"))
    if not (kernels or op in snapshot.spans or op in snapshot.tests or touching.paginator.count):
        raise Http404
    layers = [name for name in LAYERS if snapshot.scanned or name != "registered"]
    rows = [
        Row(kernel, LAYERS[name].states(matrix, kernel), label=name) for kernel in kernels for name in layers
    ]
    spans, checked_by = snapshot.spans.get(op, ()), snapshot.checked_by.get(op, ())
    paths = {span.path for span in spans}
    context |= {
        "op": op,
        "map": HeatMap(rows),
        "legend": [state for name in layers for state in LAYERS[name].legend],
        "origins": _origins(kernels, point),
        "spans": spans,
        "checked_by": checked_by,
        "tests": Paginator(snapshot.tests.get(op, ()), ITEMS_A_PAGE).get_page(request.GET.get("tests")),
        "lines": matrix.lines.get(op),
        "changes": touching,
        "results": _results(checked_by, point),
        "unresolved": [each for each in snapshot.registry.unresolved if each.path in paths],
    }
    return render(request, "coverage/op.html", context)


def _origins(kernels: Sequence[Kernel], point: Point) -> list[Origin]:
    moves = CellMove.objects.filter(
        point.so_far("assessment__change"), added=True, kernel__in=[kernel.name for kernel in kernels]
    ).select_related(*(f"assessment__change__{each}" for each in ("head", "pull_request", "repository")))
    added_by = {
        (move.kernel, move.legacy, device, move.dtype): move.assessment.change
        for move in moves.order_by("assessment")
        for device in move.devices
    }
    origins: list[Origin] = []
    for kernel in kernels:
        groups = defaultdict(list)
        for device, dtype in in_order(kernel.sites):
            change = added_by.get((kernel.name, kernel.legacy, device, dtype))
            groups[device, kernel.sites[device, dtype][:2], change].append(dtype)
        origins += (
            Origin(kernel, device, dtypes, kernel.sites[device, dtypes[0]], change)
            for (device, _, change), dtypes in groups.items()
        )
    return origins


def _results(suite_ops: Sequence[str], point: Point) -> dict[str, list[Result]]:
    """By variant, oldest first."""
    checks = Check.objects.filter(point.so_far("change"), head__run__ops__op__in=suite_ops).distinct()
    results = {}
    for variant in checks.order_by("variant").values_list("variant", flat=True):
        latest = checks.filter(variant=variant).order_by("-change", "id").values_list("change", "head__run")
        runs = dict(latest[:RESULTS_SHOWN])
        summaries = list(OpSummary.objects.filter(run__in=runs.values(), op__in=suite_ops))
        changes = Change.objects.select_related("repository", "head", "pull_request").filter(pk__in=runs)
        results[variant] = [
            Result(change, [each for each in summaries if each.run_id == runs[change.pk]])
            for change in changes.order_by("id")
        ]
    return results
