"""A change's diff, with the lines that its cases reached marked."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from changes.git import GitError
from dashboard.exercised.outcomes import Mark, Marked, Outcome
from dashboard.exercised.storing import exercised
from dashboard.exercised.watching import compared_with
from dashboard.models import Change, Diff
from dashboard.pages import visible_repository
from dashboard.splits.highlighting import Row, coloured, rows

FILES_LISTED = 30
LINES_OPEN = 120
"""Files are shown at once until they have this many changed lines between them."""
ROWS_A_PAGE = 250
MOST_LINES = 30_000
_FIRST = [Mark.SUSPECT, Mark.UNREACHED, Mark.UNTRACED, Mark.REACHED, Mark.AT_IMPORT, Mark.GONE]

File = Mapping[str, Any]
MarkedRow = tuple[Row, Marked | None]


@dataclass(frozen=True)
class ChangedFile:
    path: str
    mark: Mark
    """The most pressing of its marks."""
    outcome: Outcome
    kernels: list[Marked]
    rows: list[MarkedRow]
    """Empty where it is loaded on demand."""


def changed_files(change: Change, outcome: Outcome, files: Sequence[File]) -> list[ChangedFile]:
    by_path = defaultdict(list)
    for each in sorted(outcome.marked, key=lambda each: _FIRST.index(each.mark)):
        by_path[each.path].append(each)
    listed = list(by_path)[:FILES_LISTED]
    stored, opened, room = {file["path"]: file for file in files}, [], LINES_OPEN
    for file in filter(None, map(stored.get, listed)):
        if 0 < _size(file) <= room:
            opened.append(file)
            room -= _size(file)
    shown = defaultdict(list)
    for row, marked in _marked(_rows(change, opened) if opened else [], outcome):
        shown[row.path].append((row, marked))
    return [
        ChangedFile(
            path,
            by_path[path][0].mark,
            Outcome(marked=by_path[path]),
            [each for each in by_path[path] if each.on],
            shown[path],
        )
        for path in listed
    ]


@require_safe
def file_diff(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    repository = visible_repository(request, name)
    change = get_object_or_404(repository.changes.select_related("head", "pull_request"), pk=pk)
    files = Diff.objects.filter(change=change).values_list("files", flat=True).first() or []
    if (file := next((each for each in files if each["path"] == request.GET.get("path")), None)) is None:
        raise Http404
    every = _rows(change, [file]) if _size(file) <= MOST_LINES else []
    page = Paginator(every, ROWS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "repository": repository,
        "change": change,
        "path": file["path"],
        "page": page,
        "rows": list(_marked(list(page), exercised(change))),
        "too_long": _size(file) > MOST_LINES,
    }
    return render(request, "dashboard/diff.html", context)


def _size(file: File) -> int:
    return int((file["added"] or 0) + (file["deleted"] or 0))


def _rows(change: Change, files: Sequence[File]) -> list[Row]:
    """Empty where the clone cannot give them."""
    named = [{"path": file["path"], "old_path": file.get("old_path", "")} for file in files]
    paths = [f":(top,literal){path}" for file in named for path in file.values() if path]
    try:
        git = change.repository.git
        patch = git(
            "-c", "core.quotePath=false", "diff-tree", "--patch", "--root", "--find-renames",
            *filter(None, [compared_with(change, git), change.head.sha]), "--", *paths,
        )  # fmt: skip
    except GitError:
        return []
    return [row for row in rows(patch, named) if row.kind != "file"]


def _marked(page: Sequence[Row], outcome: Outcome) -> Iterator[MarkedRow]:
    added = {(each.path, line): each for each in outcome.marked for line in each.added}
    removed = {(each.path, line): each for each in outcome.marked for line in each.removed}
    for row in coloured(page):
        marks, line = {"added": (added, row.new), "deleted": (removed, row.old)}.get(row.kind, ({}, 0))
        yield row, marks.get((row.path, line or 0))
