from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard.lineage.archive import StoredArchive
from dashboard.lineage.on_demand import have_traced
from dashboard.lineage.tracing import standing
from dashboard.on_demand.asking import NotReady
from dashboard.pages import visible_repository

PAGE_SIZE = 50
_TABS = {"backport_of": "Backports", "reverts": "Reverts", "relands": "Relands"}


@require_safe
def descent_list(request: HttpRequest, name: str) -> HttpResponse:
    repository = visible_repository(request, name)
    archive = StoredArchive(repository)
    waiting = None
    try:
        have_traced(request, archive)
    except NotReady as error:
        waiting = error
    rows = standing().filter(change__repository=repository)
    counts = dict(rows.values_list("relation").annotate(Count("pk")))
    relation = request.GET.get("relation", "")
    rows = rows.filter(relation=relation) if relation in _TABS else rows
    page = Paginator(rows.order_by("-change__head__committed_at", "-pk"), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    context = {
        "repository": repository,
        "tabs": [(key, title, counts[key]) for key, title in _TABS.items() if key in counts],
        "relation": relation if relation in _TABS else "",
        "page": page,
        "kinships": archive.kinships(page),
        "waiting": waiting,
        "live": bool(waiting),
    }
    return render(request, "lineage/list.html", context)
