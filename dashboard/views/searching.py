from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from dashboard.models import Repository
from dashboard.pages import number_in
from dashboard.searching import LONGEST_QUERY, search


@require_safe
def search_page(request: HttpRequest) -> HttpResponse:
    """Goes straight to what the query names, if that is one thing."""
    query = request.GET.get("q", "").strip()[:LONGEST_QUERY]
    visible = list(Repository.objects.visible_to(request.user))
    within = [each for each in visible if each.name == request.GET.get("repository")]
    found = search(within or visible, query, number_in(request, "before"))
    if within and not found and len(visible) > 1:
        within, found = [], search(visible, query)
    exact = [hit for each in found for hit in each.hits if hit.exact]
    if len(exact) == 1:
        return redirect(exact[0].url)
    context = {
        "query": query,
        "found": found,
        "repository": within[0] if within else None,
        "elsewhere": bool(within) and len(visible) > 1,
    }
    return render(request, "insights/search.html", context)
