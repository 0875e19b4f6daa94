from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard.insights.queries.lanes import branch_named
from dashboard.insights.queries.readiness import readiness
from dashboard.insights.queries.refs import refs_at
from dashboard.pages import visible_repository
from opcheck.core.verdict import Verdict


@require_safe
def setup_page(request: HttpRequest, name: str) -> HttpResponse:
    repository = visible_repository(request, name)
    branch = branch_named(repository)
    newest = refs_at(branch, [branch.length - 1]).get(branch.length - 1) if branch and branch.length else None
    context = {
        "repository": repository,
        "readiness": readiness(repository) if repository.fetched_at else None,
        "newest": newest,
        "live": newest is None or newest.verdict == Verdict.PENDING,
        "watchful": True,
    }
    return render(request, "dashboard/setup.html", context)
