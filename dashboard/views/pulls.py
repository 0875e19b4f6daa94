from django.core.paginator import Paginator
from django.db.models import Count, F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from dashboard.models import PullRequest
from dashboard.pages import visible_repository
from opcheck.core.verdict import Verdict

PAGE_SIZE = 50


@require_safe
def pull_list(request: HttpRequest, name: str) -> HttpResponse:
    repository = visible_repository(request, name)
    pulls = repository.pull_requests.filter(state=PullRequest.State.OPEN).select_related("current")
    counts = dict(pulls.values_list("current__verdict").annotate(Count("id")))
    if (verdict := request.GET.get("verdict", "")) in set(Verdict):
        pulls = pulls.filter(current__verdict=verdict)
    newest_first = pulls.defer("body").order_by(F("updated_at").desc(nulls_last=True), "-id")
    context = {
        "repository": repository,
        "page": Paginator(newest_first, PAGE_SIZE).get_page(request.GET.get("page")),
        "counts": {each.value: counts[each] for each in Verdict if each in counts},
        "verdict": verdict if verdict in set(Verdict) else "",
        "live": Verdict.PENDING in counts,
        "watchful": True,
    }
    return render(request, "dashboard/pulls.html", context)


@require_safe
def pull_detail(request: HttpRequest, name: str, number: int) -> HttpResponse:
    """An address that follows the pull request through its pushes, to the change that merged it."""
    repository = visible_repository(request, name)
    pull = get_object_or_404(repository.pull_requests, number=number)
    # One that was reopened after a revert has left its landing behind.
    shown = (pull.state == PullRequest.State.MERGED and pull.landing) or pull.current
    if change := shown or pull.changes.filter(placements=None).order_by("id").last():
        return redirect(change.as_proposed_by(pull))
    return render(request, "dashboard/pull.html", {"repository": repository, "pull": pull})
