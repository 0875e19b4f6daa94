from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from changes.reviews.waiting import Party
from dashboard.models import PullRequest, Repository
from dashboard.pages import visible_repository
from dashboard.triage.forms import AGES, InboxFilters
from dashboard.triage.inbox import open_pulls
from dashboard.triage.models import Facet

PAGE_SIZE = 30
SUGGEST_FROM = 100


@require_safe
def inbox(request: HttpRequest, name: str) -> HttpResponse:
    repository = visible_repository(request, name)
    form = InboxFilters(request.GET)
    status = 200 if form.is_valid() else 400
    chosen: dict[str, Any] = {"state": "", **form.cleaned_data}
    others = {name: value for name, value in chosen.items() if name != "state"}
    in_any_state = open_pulls(repository, **others).order_by()
    counts = dict(in_any_state.values_list("standing__waits_for").annotate(Count("pk")))
    paginator = Paginator(open_pulls(repository, **chosen), PAGE_SIZE)
    paginator.count = counts.get(chosen["state"], 0) if chosen["state"] else sum(counts.values())
    context = {
        "repository": repository,
        "form": form,
        "chosen": chosen,
        "total": sum(counts.values()),
        "states": [(party, counts.get(party, 0)) for party in Party],
        "ages": AGES,
        "suggested": _suggested(repository),
        "page": paginator.get_page(request.GET.get("page")),
    }
    return render(request, "triage/inbox.html", context, status=status)


def _suggested(repository: Repository) -> dict[str, list[str]]:
    """For the filters' fields, from the latest pull requests: all would double the page's time."""
    still_open = repository.pull_requests.filter(state=PullRequest.State.OPEN)
    latest = still_open.order_by("-updated_at").values("pk")[:SUGGEST_FROM]
    facets = sorted(Facet.objects.filter(standing__in=latest).values_list("kind", "value").distinct())
    return {kind: [value for each, value in facets if each == kind] for kind in Facet.Kind.values}
