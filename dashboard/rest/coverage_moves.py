"""How coverage moved: in one change, between two commits, and along a branch."""

from datetime import datetime

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from dashboard.coverage.assessing import as_row
from dashboard.coverage.card import card_of
from dashboard.coverage.on_demand import assessment_for, comparison_for, snapshot_for
from dashboard.coverage.trends import count_cells, history_of, trend
from dashboard.coverage.views.base import point_named
from dashboard.rest.coverage_uploads import Count
from dashboard.rest.fields import Typed, at
from dashboard.rest.lookups import branch_named, change_numbered, repository_named
from dashboard.rest.paging import Page, Paging

router = Router(tags=["Coverage"])


class SupportMove(Schema):
    added: bool
    backward: bool = Field(description="Only the gradients moved.")
    dtypes: list[str]
    variants: list[str]
    ops: list[str]


class CoverageChange(Schema):
    checked: dict[str, list[str]] = Field(description="Touched ops, with the variants that ran their cases.")
    unchecked: list[str]
    shared: bool = at("assessment.shared", False, "It touches code that any op may depend on.")
    added: int
    removed: int
    untested: int
    support: list[SupportMove] = Field(description="Dtypes that were refused and now work, or the reverse.")
    changed_lines: Count | None
    unresolved: list[tuple[str, int, str]] = at("assessment.unresolved", [], "Path, line and reason.")
    problem: str = at("assessment.problem", "")


class MovedCell(Schema):
    added: bool
    op: str
    kernel: str
    backend: str
    devices: list[str]
    dtype: str
    legacy: bool
    path: str
    line: int
    untested: bool


class CellTrend(Schema):
    device: str = at("label", "")
    counts: list[tuple[datetime, int]]


@router.get("changes/{int:pk}/coverage", response=CoverageChange)
def get_change_coverage(request: HttpRequest, pk: int) -> object:
    return card_of(assessment_for(request, change_numbered(request, pk)))


@router.get("changes/{int:pk}/coverage/cells", response=Page[MovedCell])
def list_moved_cells(request: HttpRequest, pk: int, paging: Query[Paging]) -> object:
    return paging.in_order(request, assessment_for(request, change_numbered(request, pk)).moves.all())


@router.get("repositories/{name}/coverage/compare", response=Page[MovedCell])
def compare_coverage(
    request: HttpRequest, name: str, paging: Query[Paging], base: Typed, head: Typed = ""
) -> object:
    """The cells that were added between two commits, and then those removed."""
    repository = repository_named(request, name)
    before, after = (point_named(repository, each).sha for each in (base, head))
    moved = comparison_for(request, repository, before, after).moved
    return paging.in_order(request, moved).shaped(lambda each: as_row(each[0], added=each[1]))


@router.get("repositories/{name}/coverage/trends", response=list[CellTrend])
def list_coverage_trends(request: HttpRequest, name: str, branch: Typed = "", dtype: Typed = "") -> object:
    """How many cells each device had, at each change that moved the number."""
    repository = repository_named(request, name)
    line = branch_named(repository, branch)
    if line is None or (history := history_of(line)) is None:
        return []
    now = count_cells(snapshot_for(request, repository, history.last.change.head.sha).registry)
    squares = set(now).union(*(gains for _, gains in history.steps))
    wanted = [square for square in squares if dtype in ("", square[1])]
    return [
        trend(device, (square for square in wanted if square[0] == device), now, history)
        for device in sorted({device for device, _ in wanted})
    ]
