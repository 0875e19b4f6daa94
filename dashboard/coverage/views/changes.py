from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from dashboard.coverage.assessing import assessment_of
from dashboard.coverage.card import card_of
from dashboard.coverage.views.base import repository_page
from dashboard.models import Repository


@repository_page
def change_coverage(request: HttpRequest, repository: Repository, pk: int) -> HttpResponse:
    """The card in full. A change's own page loads it from here when it has not been worked out yet."""
    change = get_object_or_404(repository.changes.select_related("head", "pull_request"), pk=pk)
    card = card_of(assessment_of(change))
    context = {
        "repository": repository,
        "change": change,
        "card": card,
        "brief": "HX-Request" in request.headers,
    }
    return render(request, "coverage/change.html", context)
