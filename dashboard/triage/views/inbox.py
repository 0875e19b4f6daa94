from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from changes.reviews.waiting import Party
from dashboard.models import Repository
from dashboard.triage.forms import AGES, InboxFilters
from dashboard.triage.inbox import open_pulls
from dashboard.triage.models import Facet

PAGE_SIZE = 50
MOST_SUGGESTED = 100


@require_safe
def inbox(request: HttpRequest, name: str) -> HttpResponse:
    repository = get_object_or_404(Repository.objects.visible_to(request.user), name=name)
    form = InboxFilters(request.GET)
    status, chosen = 200 if form.is_valid() else 400, form.cleaned_data
    in_any_state = open_pulls(repository, **chosen | {"state": ""}).order_by()
    counts = dict(in_any_state.values_list("standing__waits_for").annotate(Count("pk")))
    facets = Facet.objects.filter(standing__pull__repository=repository).values("value")
    commonest = facets.annotate(pulls=Count("pk")).order_by("-pulls", "value").values_list("value", flat=True)
    context = {
        "repository": repository,
        "form": form,
        "chosen": {"state": "", **chosen},
        "total": sum(counts.values()),
        "states": [(party, counts.get(party, 0)) for party in Party],
        "ages": AGES,
        "suggested": {kind: commonest.filter(kind=kind)[:MOST_SUGGESTED] for kind in Facet.Kind.values},
        "page": Paginator(open_pulls(repository, **chosen), PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "triage/inbox.html", context, status=status)
