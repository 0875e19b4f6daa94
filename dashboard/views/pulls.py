from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from dashboard.models import PullRequest, Repository

PAGE_SIZE = 50


@require_safe
def pull_list(request: HttpRequest, name: str) -> HttpResponse:
    repository = get_object_or_404(Repository.objects.visible_to(request.user), name=name)
    pulls = repository.pull_requests.filter(state=PullRequest.State.OPEN).select_related("current")
    page = Paginator(pulls.order_by("-updated_at", "-id"), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "dashboard/pulls.html", {"repository": repository, "page": page})


@require_safe
def pull_detail(request: HttpRequest, name: str, number: int) -> HttpResponse:
    """An address that follows the pull request through its pushes, to the change that merged it."""
    repository = get_object_or_404(Repository.objects.visible_to(request.user), name=name)
    pull = get_object_or_404(repository.pull_requests, number=number)
    if change := pull.landing or pull.current or pull.changes.order_by("id").last():
        return redirect(change)
    return render(request, "dashboard/pull.html", {"repository": repository, "pull": pull})
