from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard.insights.queries.health import Health, health
from dashboard.insights.queries.lanes import branch_named
from dashboard.insights.queries.listing import PAGE_SIZE, SIZES, listing
from dashboard.insights.queries.overview import recent_changes
from dashboard.insights.queries.refs import ChangeRef, refs_at
from dashboard.models import Branch, Repository
from dashboard.pages import branch_page, number_in, render_branch
from opcheck.core.verdict import Verdict


@dataclass(frozen=True)
class Overview:
    repository: Repository
    branch: Branch | None
    recent: list[ChangeRef]
    """Oldest first."""
    last_regression: ChangeRef | None
    health: Health | None = None


@require_safe
def repository_list(request: HttpRequest) -> HttpResponse:
    repositories = Repository.objects.visible_to(request.user).prefetch_related("branches")
    overviews = [_overview(each) for each in repositories]
    return render(request, "dashboard/repositories.html", {"overviews": overviews, "watchful": True})


def _overview(repository: Repository) -> Overview:
    if (branch := branch_named(repository)) is None:
        return Overview(repository, None, [], None)
    regressions = branch.verdicts.filter(verdict=Verdict.REGRESSION).order_by("-position")
    last = refs_at(branch, regressions.values_list("position", flat=True)[:1]).values()
    return Overview(repository, branch, recent_changes(branch), next(iter(last), None), health(branch))


@branch_page
def change_list(request: HttpRequest, branch: Branch) -> HttpResponse:
    verdict, size = request.GET.get("verdict", ""), request.GET.get("size", "")
    skip = PAGE_SIZE * ((number_in(request, "page") or 1) - 1)
    found = listing(branch, verdict, size, number_in(request, "before"), skip)
    return render_branch(
        request,
        branch,
        "dashboard/changes.html",
        listing=found,
        rows=found.rows,
        variants=found.variants,
        verdict=verdict if verdict in set(Verdict) else "",
        size=size if size in SIZES else "",
        sizes=SIZES,
        live=Verdict.PENDING in found.counts,
        watchful=True,
    )
