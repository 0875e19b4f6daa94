import csv
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.http import content_disposition_header

from dashboard.coverage.checklist import checklist, code
from dashboard.coverage.churn import RECENT_CHANGES, changes_by_op
from dashboard.coverage.heatmap import DTYPES, MISSING, HeatMap, Row, in_order, rank
from dashboard.coverage.matrix import LAYERS, QUESTIONS, SUPPORT, UNCHECKED, Matrix, Question, as_verified
from dashboard.coverage.snapshots import Kernel, Square
from dashboard.coverage.totals import totals_of
from dashboard.coverage.views.base import layers_at, repository_page
from dashboard.models import Repository
from opcheck.registry.cells import DEVICES

ROWS_A_PAGE = 60
CSV_COLUMNS = ("op", "kernel", "registry", "device", "dtype", "registered_at", "tested", "verified")


@repository_page
def heat_map(request: HttpRequest, repository: Repository) -> HttpResponse:
    matrix, point, context = layers_at(request, repository)
    query, scanned = request.GET, matrix.snapshot.scanned
    layers = [name for name in LAYERS if scanned or name != "registered"]
    question = QUESTIONS.get(query.get("question", ""))
    wanted = (query.get("layer", ""), question.layer if question else "", _usual_layer(matrix))
    layer = next(each for each in wanted if each in layers)
    is_verified, of_gaps = layer == "verified", bool(question and question.missing)
    found = list(matching(matrix, query))
    changes = changes_by_op(point) if of_gaps else Counter()
    if of_gaps:
        found.sort(key=lambda each: -changes[each[0].op])
    elif is_verified:
        found.sort(key=lambda each: each[0].op not in matrix.ops_that_ran)
    else:
        of_source = ((kernel, fitting.intersection(matrix.in_source(kernel))) for kernel, fitting in found)
        found = [(kernel, fitting) for kernel, fitting in of_source if fitting]
    if query.get("format") == "checklist":
        title = f"{_asked(query, code) or 'Coverage'}, at {point.sha[:10]}"
        marked = ((kernel, _marked(question, fitting)) for kernel, fitting in found)
        return HttpResponse(checklist(title, marked, changes), content_type="text/plain; charset=utf-8")

    page = Paginator(found, ROWS_A_PAGE).get_page(query.get("page"))
    rows = []
    for kernel, fitting in page:
        states = LAYERS[layer].states(matrix, kernel)
        marks = _marked(question, fitting) if question else set()
        # The answer to a question needs the squares around it.
        squares = matrix.squares(kernel) | marks if question else fitting
        shown = {each: states.get(each, MISSING if of_gaps and each in marks else "") for each in squares}
        rows.append(Row(kernel, shown, marks, matrix.lines.get(kernel.op), changes=changes[kernel.op]))
    context |= {
        "layers": layers,
        "layer": layer,
        "legend": LAYERS[layer].legend,
        "questions": {key: each for key, each in QUESTIONS.items() if scanned or not each.needs_scanner},
        "asked": _asked(query),
        "recent_changes": RECENT_CHANGES if changes else 0,
        "totals": totals_of(matrix, found) if is_verified and not question else [],
        "devices": sorted({device for device, _ in matrix.columns}, key=lambda name: rank(name, DEVICES)),
        "dtypes": sorted({dtype for _, dtype in matrix.columns}, key=lambda name: rank(name, DTYPES)),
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
            state = checked.get(square, UNCHECKED)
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
    missing = question.missing if question else None

    @cache
    def fits(square: Square) -> bool:
        """A filter may name what a kernel has, or what it is without."""
        sides = (square, missing(square)) if missing else (square,)
        return any(device in ("", on) and dtype in ("", of) for on, of in sides)

    @cache
    def fitting(squares: frozenset[Square]) -> set[Square]:
        return set(filter(fits, squares))

    found = set(map(id, matrix.search(query.get("q", ""))))
    for kernel, squares in zip(matrix.rows, matrix.answers(question), strict=True):
        if id(kernel) in found and fitting(squares):
            yield kernel, fitting(squares)


def _usual_layer(matrix: Matrix) -> str:
    """The first that has something to show."""
    if matrix.snapshot.scanned:
        return "registered"
    has_tests = any(matrix.snapshot.tests.get(kernel.op) for kernel in matrix.rows)
    return "tested" if has_tests and not matrix.verified.statuses else "verified"


def _marked(question: Question | None, answers: set[Square]) -> set[Square]:
    return set(map(question.missing, answers)) if question and question.missing else answers


def _asked(query: QueryDict, quoted: Callable[[str], str] = str) -> str:
    """The question with its filters, in words."""
    key = query.get("question", "")
    if key not in QUESTIONS:
        return ""
    device, dtype = (quoted(name[:40]) if (name := query.get(each)) else "" for each in ("device", "dtype"))
    title = QUESTIONS[key].title
    if dtype:
        title = f"Lacks {dtype}" if key == "lacks" else f"{title}, in {dtype}"
    return f"{title} on {device}" if device else title


def _as_text(value: str) -> str:
    """A spreadsheet would run it as a formula. An uploaded report can name any dtype."""
    return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
