from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from dashboard.coverage.card import card_of
from dashboard.coverage.on_demand import assessment_for
from dashboard.coverage.views.base import repository_page
from dashboard.models import Repository
from dashboard.on_demand.asking import NotReady


@repository_page
def change_coverage(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    """The card in full. A change's own page loads it from here when it has not been worked out yet."""
    change = get_object_or_404(repository.changes.select_related("head", "pull_request"), pk=pk)
    context = {"repository": repository, "change": change, "brief": "HX-Request" in request.headers}
    try:
        card = card_of(assessment_for(request, change))
    except NotReady as waiting:
        return render(request, "coverage/change.html", context | {"waiting": waiting}, status=202)
    return render(request, "coverage/change.html", context | {"card": card})
