from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html
from django.utils.safestring import SafeString

from dashboard.coverage.heatmap import HeatMap, Row, in_order
from dashboard.coverage.matrix import LAYERS
from dashboard.coverage.models import CellMove, TouchedOp
from dashboard.coverage.snapshots import Kernel
from dashboard.coverage.views.base import layers_at, repository_page
from dashboard.insights.layouts import layout_of
from dashboard.insights.packing import count_failing, worst_status
from dashboard.insights.queries.lanes import lanes_by_variant
from dashboard.insights.queries.points import Point
from dashboard.insights.queries.refs import ChangeRef, refs_at
from dashboard.models import Change, Repository
from opcheck.core.selection import is_api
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
    change: ChangeRef
    letters: str

    @property
    def failing(self) -> int:
        return count_failing(self.letters)

    @property
    def checked(self) -> int:
        return self.failing + self.letters.count("p") + self.letters.count("i")

    @property
    def state(self) -> str:
        return "wrong" if self.failing else worst_status(self.letters)

    @property
    def square(self) -> SafeString:
        words = f"{self.change}: {self.failing} of {self.checked} cases fail"
        return format_html('<a href="{}" data-state="{}" title="{}"></a>', self.change.url, self.state, words)


@repository_page
def op_detail(request: HttpRequest, repository: Repository, op: str) -> HttpResponse:
    if not op.isprintable():
        raise Http404
    matrix, point, context = layers_at(request, repository)
    snapshot = matrix.snapshot
    kernels = [kernel for kernel in matrix.rows if kernel.op == op]
    ids = TouchedOp.objects.filter(point.so_far("assessment__change"), op=op).values_list(
        "assessment", flat=True
    )
    touching = Paginator(sorted(ids, reverse=True), ITEMS_A_PAGE).get_page(request.GET.get("changes"))
    if not (kernels or op in snapshot.spans or op in snapshot.tests or touching.paginator.count):
        raise Http404
    layers = [name for name in LAYERS if snapshot.scanned or name != "registered"]
    layers = ["verified"] if is_api(op) else layers
    rows = [
        Row(kernel, LAYERS[name].states(matrix, kernel), label=name) for kernel in kernels for name in layers
    ]
    spans = snapshot.spans.get(op, ())
    checked_by = matrix.checked_by(op)
    paths = {span.path for span in spans}
    context |= {
        "op": op,
        "map": HeatMap(rows),
        "legend": [state for name in layers for state in LAYERS[name].legend],
        "origins": origins(kernels, point),
        "spans": spans,
        "checked_by": checked_by,
        "is_api": is_api(op),
        "runs": sorted(matrix.recorded.ops_of.get(op, set()) & snapshot.spans.keys()),
        "tests": Paginator(snapshot.tests.get(op, ()), ITEMS_A_PAGE).get_page(request.GET.get("tests")),
        "lines": matrix.lines.get(op),
        "touching": touching,
        "changes": _changes(touching).values(),
        "results": _results(checked_by, point),
        "unresolved": [each for each in snapshot.registry.unresolved if each.path in paths],
    }
    return render(request, "coverage/op.html", context)


def origins(kernels: Sequence[Kernel], point: Point) -> list[Origin]:
    moves = CellMove.objects.filter(
        point.so_far("assessment__change"), added=True, kernel__in=[kernel.name for kernel in kernels]
    )
    added_by = {
        (move.kernel, move.legacy, device, move.dtype): move.assessment_id
        for move in moves.order_by("assessment")
        for device in move.devices
    }
    changes = _changes(added_by.values())
    found: list[Origin] = []
    for kernel in kernels:
        groups = defaultdict(list)
        for device, dtype in in_order(kernel.sites):
            change = changes.get(added_by.get((kernel.name, kernel.legacy, device, dtype), 0))
            groups[device, kernel.sites[device, dtype][:2], change].append(dtype)
        found += (
            Origin(kernel, device, dtypes, kernel.sites[device, dtypes[0]], change)
            for (device, _, change), dtypes in groups.items()
        )
    return found


def _changes(ids: Iterable[int]) -> dict[int, Change]:
    """Newest first. Read apart from the search for them, which would sort these wide rows."""
    changes = Change.objects.select_related("head", "pull_request", "repository").order_by("-id")
    return {change.pk: change for change in changes.filter(pk__in=set(ids))}


def _results(suite_ops: Sequence[str], point: Point) -> dict[str, list[Result]]:
    """By variant, oldest first."""
    if not (suite_ops and point.place):
        return {}
    letters: dict[str, dict[int, str]] = {}
    for variant, lanes in lanes_by_variant(point.place.branch).items():
        readings = lanes[0].readings.filter(position__lte=point.place.position, baseline=False)
        latest = readings.order_by("-position").values_list("position", "cases", "statuses")[:RESULTS_SHOWN]
        letters[variant] = {
            position: own
            for position, digest, statuses in reversed(latest)
            if (own := "".join(statuses[layout_of(digest).of_op(op)] for op in suite_ops))
        }
    changes = refs_at(point.place.branch, (position for own in letters.values() for position in own))
    return {
        name: [Result(changes[at], each) for at, each in own.items()] for name, own in letters.items() if own
    }
