import csv
from collections.abc import Iterator

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.http import content_disposition_header

from dashboard.coverage.heatmap import DTYPES, HeatMap, Row, in_order, rank
from dashboard.coverage.matrix import LAYERS, QUESTIONS, SUPPORT, Matrix, as_verified
from dashboard.coverage.snapshots import Kernel, Square
from dashboard.coverage.totals import totals_of
from dashboard.coverage.views.base import layers_at, repository_page
from dashboard.models import Repository
from opcheck.registry.cells import DEVICES

ROWS_A_PAGE = 60
CSV_COLUMNS = ("op", "kernel", "registry", "device", "dtype", "registered_at", "tested", "verified")


@repository_page
def heat_map(request: HttpRequest, repository: Repository) -> HttpResponse:
    matrix, _, context = layers_at(request, repository)
    query, scanned = request.GET, matrix.snapshot.scanned
    layers = [name for name in LAYERS if scanned or name != "registered"]
    question = QUESTIONS.get(query.get("question", ""))
    usual = "verified" if matrix.verified.statuses and not scanned else layers[0]
    layer = next(each for each in (query.get("layer"), question and question.layer, usual) if each in layers)
    is_verified = layer == "verified"
    found = list(matching(matrix, query))
    if is_verified:
        found.sort(key=lambda each: each[0].op not in matrix.ops_that_ran)
    else:
        of_source = ((kernel, fitting.intersection(matrix.in_source(kernel))) for kernel, fitting in found)
        found = [(kernel, fitting) for kernel, fitting in of_source if fitting]
    page = Paginator(found, ROWS_A_PAGE).get_page(query.get("page"))
    asked = question is not None
    rows = []
    for kernel, fitting in page:
        states = LAYERS[str(layer)].states(matrix, kernel)
        # The answer to a question needs the squares around it.
        shown = {square: states.get(square, "") for square in (matrix.squares(kernel) if asked else fitting)}
        rows.append(Row(kernel, shown, fitting if asked else (), matrix.lines.get(kernel.op)))
    squares: set[Square] = set().union(*map(matrix.squares, matrix.rows))
    context |= {
        "layers": layers,
        "layer": layer,
        "legend": LAYERS[str(layer)].legend,
        "questions": {key: each for key, each in QUESTIONS.items() if scanned or not each.needs_scanner},
        "totals": totals_of(matrix, found) if is_verified and not asked else [],
        "devices": sorted({device for device, _ in squares}, key=lambda name: rank(name, DEVICES)),
        "dtypes": sorted({dtype for _, dtype in squares}, key=lambda name: rank(name, DTYPES)),
        "page": page,
        "map": HeatMap(rows),
        "op_count": len({kernel.op for kernel, _ in found}),
        "cell_count": sum(len(fitting) for _, fitting in found),
    }
    return render(request, "coverage/matrix.html", context)


@repository_page
def export(request: HttpRequest, repository: Repository) -> HttpResponse:
    matrix, point, _ = layers_at(request, repository)
    disposition = content_disposition_header(True, f"{repository.name}-{point.sha[:10]}.csv")
    response = HttpResponse(
        content_type="text/csv; charset=utf-8", headers={"Content-Disposition": disposition}
    )
    writer = csv.writer(response)
    writer.writerow([*CSV_COLUMNS, "op_lines_covered", "op_lines_measured", "support"])
    for kernel, fitting in matching(matrix, request.GET):
        tested = matrix.tested(kernel)
        checked = matrix.checked(kernel)
        lines = matrix.lines.get(kernel.op)
        counts = [lines.covered, lines.measured] if lines else ["", ""]
        for square in in_order(fitting):
            site = kernel.sites.get(square)
            registry, at = (
                ("legacy" if kernel.legacy else "kernels", f"{site.path}:{site.line}") if site else ("", "")
            )
            texts = [kernel.op, kernel.name, registry, *square, at, tested.get(square, "")]
            state = checked[square]
            writer.writerow([*map(_as_text, texts), as_verified(state), *counts, SUPPORT[state]])
    return response


@repository_page
def unresolved(request: HttpRequest, repository: Repository) -> HttpResponse:
    matrix, _, context = layers_at(request, repository)
    page = Paginator(matrix.snapshot.registry.unresolved, 200).get_page(request.GET.get("page"))
    return render(request, "coverage/unresolved.html", context | {"page": page})


def matching(matrix: Matrix, query: QueryDict) -> Iterator[tuple[Kernel, set[Square]]]:
    question = QUESTIONS.get(query.get("question", ""))
    device, dtype = query.get("device", ""), query.get("dtype", "")
    for kernel in matrix.search(query.get("q", "")):
        squares = question.answers(matrix, kernel) if question else matrix.squares(kernel)
        if device or dtype:
            squares = [each for each in squares if device in ("", each[0]) and dtype in ("", each[1])]
        if fitting := set(squares):
            yield kernel, fitting


def _as_text(value: str) -> str:
    """A spreadsheet would run it as a formula. An uploaded report can name any dtype."""
    return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
