import zlib
from itertools import groupby
from operator import attrgetter
from tempfile import TemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from changes.split.stack import Kind
from dashboard.models import Change, Repository
from dashboard.splits import drawing, highlighting
from dashboard.splits.asking import can_split
from dashboard.splits.listing import listed
from dashboard.splits.models import Split, parts_of
from dashboard.splits.on_demand import split_for
from dashboard.splits.outcomes import StepState, culprits_of, proof_of, trace_of

ROWS_A_PAGE = 250


def visible_change(request: HttpRequest, name: str, pk: int) -> Change:
    visible = Change.objects.filter(repository__in=Repository.objects.visible_to(request.user))
    return get_object_or_404(
        visible.select_related("repository", "head", "pull_request"), repository__name=name, pk=pk
    )


@require_safe
def split_detail(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    change = visible_change(request, name, pk)
    if not can_split(change):
        raise Http404
    split = split_for(request, change)
    parts = list(parts_of(change).defer("patch", "diff")) if split.state == Split.State.DONE else []
    merged = [part.pull_request for part in parts if part.kind == Kind.MERGED]
    rows = listed(split, parts, request.user)
    boxes = drawing.treemap([part.added + part.deleted + len(part.files) for part in parts])
    context = {
        "repository": change.repository,
        "change": change,
        "split": split,
        "parts": parts,
        "rows": rows,
        "runs": [(split.topics[topic], list(run)) for topic, run in groupby(rows, attrgetter("part.topic"))],
        "merged": merged,
        "known_pulls": set(
            change.repository.pull_requests.filter(number__in=merged).values_list("number", flat=True)
        ),
        "quick": sum(part.quick for part in parts),
        "arcs": [
            drawing.Arc(*pair) for pair in drawing.direct({part.number: part.depends_on for part in parts})
        ],
        "graph": {"width": drawing.GUTTER, "height": drawing.ROW * len(parts), "row": drawing.ROW},
        "tiles": list(zip(parts, boxes, strict=True)),
        "proof": proof_of(split),
        "trace": trace_of(split),
        "culprits": culprits_of(change),
        "proven": sum(row.outcome.state is StepState.PROVEN for row in rows),
        "unanswered": any(row.outcome.state in (StepState.UNKNOWN, StepState.NOT_RUN) for row in rows),
        "ticked": sum(row.ticked for row in rows),
        "new": [part for part in parts if part.new],
        "broken": [part for part in parts if part.unmet],
        "outdated": request.GET.get("version", str(split.version)) != str(split.version),
        "live": split.state == Split.State.PENDING,
    }
    return render(request, "splits/split.html", context)


@require_safe
@vary_on_headers("HX-Request")
def part_diff(request: HttpRequest, name: str, pk: int, number: int) -> HttpResponse:
    change = visible_change(request, name, pk)
    part = get_object_or_404(parts_of(change).defer("patch"), number=number)
    rows = list(highlighting.rows(zlib.decompress(part.diff), part.files))
    page = Paginator(rows, ROWS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "repository": change.repository,
        "change": change,
        "part": part,
        "page": page,
        "rows": highlighting.coloured(list(page)),
    }
    if request.headers.get("HX-Request") == "true":
        return render(request, "splits/diff.html", context)
    split = get_object_or_404(Split.objects.select_related("proof").defer("plan", "plan_file"), pk=pk)
    split.change = change
    stack = listed(split, list(parts_of(change).defer("patch", "diff")), request.user)
    by_number = {row.part.number: row for row in stack}
    context |= {
        "split": split,
        "stack": stack,
        "row": by_number.get(number),
        "previous": by_number.get(number - 1),
        "next": by_number.get(number + 1),
        "culprits": [each for each in culprits_of(change) if part in each.parts],
    }
    return render(request, "splits/part.html", context)


@require_safe
def part_patch(request: HttpRequest, name: str, pk: int, number: int) -> HttpResponse:
    part = get_object_or_404(parts_of(visible_change(request, name, pk)).only("name", "patch"), number=number)
    disposition = content_disposition_header(True, f"{part.name}.patch")
    return HttpResponse(
        zlib.decompress(part.patch), "text/x-patch", headers={"Content-Disposition": disposition}
    )


@require_safe
def plan_file(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    change = visible_change(request, name, pk)
    disposition = content_disposition_header(True, f"{change.head}-plan.toml")
    return HttpResponse(
        with_plan_file(change).plan_file,
        "text/plain; charset=utf-8",
        headers={"Content-Disposition": disposition},
    )


def with_plan_file(change: Change) -> Split:
    stored = Split.objects.filter(state=Split.State.DONE).exclude(plan_file="")
    return get_object_or_404(stored.only("version", "plan_file"), pk=change.pk)


@require_safe
def all_patches(request: HttpRequest, name: str, pk: int) -> FileResponse:
    change = visible_change(request, name, pk)
    if not parts_of(change).exists():
        raise Http404
    archive = TemporaryFile()  # noqa: SIM115 (the response closes it)
    with ZipFile(archive, "w", ZIP_DEFLATED) as zipped:
        for part_name, patch in parts_of(change).values_list("name", "patch").iterator(chunk_size=20):
            zipped.writestr(f"{part_name}.patch", zlib.decompress(patch))
    archive.seek(0)
    return FileResponse(archive, as_attachment=True, filename=f"{change.head}-patches.zip")
