"""The pages that answer questions about a branch. Each reply is what its page is drawn from."""

from dataclasses import replace
from typing import Annotated, TypeVar

from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from dashboard import searching
from dashboard.coverage.views.base import point_named
from dashboard.insights.queries import cases, comparing, flaky, grid, ops, overview, series
from dashboard.models import Branch, Repository
from dashboard.rest.fields import Typed
from dashboard.rest.lookups import branch_named, repository_named
from dashboard.rest.paging import PagingOnRequest

router = Router(tags=["Results over time"])
Answer = TypeVar("Answer")

Before = Annotated[int, Field(ge=1, lt=2**31, description="The `older` or `newer` of an earlier reply.")]


class Stretch(Schema):
    branch: Typed = ""
    variant: Typed = ""
    before: Before | None = None


class Chart(Stretch):
    span: int = Field(series.SPANS[1], ge=1, le=series.SPANS[-1], description="How many changes.")


@router.get("repositories/{name}/overview", response=overview.Overview)
def get_overview(
    request: HttpRequest,
    name: str,
    branch: Typed = "",
    *,
    response: HttpResponse,
    paging: Query[PagingOnRequest],
) -> object:
    """What is broken now and since which change, trends, the queue, and what needs attention."""
    whole = overview.overview(_branch(request, name, branch))
    health = paging.cut(request, response, whole.health, "inherited")
    incidents = [paging.cut(request, response, each, "cases") for each in health.incidents]
    return replace(whole, health=replace(health, incidents=incidents))


@router.get("repositories/{name}/grid", response=grid.Grid)
def get_grid(request: HttpRequest, name: str, stretch: Query[Stretch], tier: Typed = "") -> object:
    """A hundred changes by ops, for one variant and tier."""
    return _found(grid.grid(_branch(request, name, stretch.branch), stretch.variant, tier, stretch.before))


@router.get("repositories/{name}/ops", response=ops.OpList)
def list_ops(
    request: HttpRequest,
    name: str,
    branch: Typed = "",
    *,
    response: HttpResponse,
    paging: Query[PagingOnRequest],
) -> object:
    return paging.cut(request, response, ops.op_list(_branch(request, name, branch)), "ops")


@router.get("repositories/{name}/ops/{op}", response=ops.OpHistory)
def get_op_history(
    request: HttpRequest, name: str, op: Typed, chart: Query[Chart], dtype: Typed = ""
) -> object:
    """Its error over the bound, and its time, along the branch."""
    branch = _branch(request, name, chart.branch)
    return _found(ops.op_history(branch, op, dtype, chart.variant, chart.span, chart.before))


@router.get("repositories/{name}/case", response=cases.CaseStory)
def get_case(request: HttpRequest, name: str, id: Typed, chart: Query[Chart], at: Typed = "") -> object:
    """Why it fails and since when. `at` is a commit, a tag or a pull request's number."""
    branch = _branch(request, name, chart.branch)
    point = point_named(branch.repository, at) if at else None
    return _found(cases.case_story(branch, id, chart.variant, point, chart.span, chart.before))


@router.get("repositories/{name}/compare", response=comparing.Difference)
def compare_results(
    request: HttpRequest,
    name: str,
    base: Typed,
    head: Typed = "",
    *,
    response: HttpResponse,
    paging: Query[PagingOnRequest],
) -> object:
    """Cases, errors and speed at any two commits, tags, branches or pull requests."""
    repository = repository_named(request, name)
    whole = comparing.difference(repository, point_named(repository, base), point_named(repository, head))
    return paging.cut(request, response, whole, "cases", "speed", "errors")


@router.get("repositories/{name}/flaky", response=flaky.Flakiness)
def get_flaky_cases(
    request: HttpRequest, name: str, *, response: HttpResponse, paging: Query[PagingOnRequest]
) -> object:
    return paging.cut(request, response, flaky.flakiness(repository_named(request, name)), "cases", "mutes")


@router.get("search", response=list[searching.Found], tags=["Search"])
def search(
    request: HttpRequest, q: Typed, repository: Typed = "", before: Query[Before | None] = None
) -> object:
    """A pull request's number, a commit, a GitHub URL, an op, an author or words of a title."""
    within = (
        [repository_named(request, repository)] if repository else Repository.objects.visible_to(request.user)
    )
    return searching.search(list(within), q, before)


def _branch(request: HttpRequest, name: str, branch: str) -> Branch:
    return _found(branch_named(repository_named(request, name), branch))


def _found(answer: Answer | None) -> Answer:
    if answer is None:
        raise HttpError(404, "There are no results for this yet.")
    return answer
