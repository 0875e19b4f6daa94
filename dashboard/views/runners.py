from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard.models import Attempt, Check, Repository, Runner
from opcheck.verdict import Verdict

QUEUE_A_PAGE = 50


@require_safe
def runner_list(request: HttpRequest) -> HttpResponse:
    visible = Repository.objects.visible_to(request.user)
    attempts = Attempt.objects.light().filter(run__setup__repository__in=visible)
    attempts = attempts.select_related("runner", "run__commit", "run__setup__repository")
    unserved = Check.objects.filter(verdict=Verdict.PENDING, setup__repository__in=visible).exclude(
        setup__backend__in=Runner.objects.attached().values("backend")
    )
    unserved = unserved.exclude(setup__backend="")
    context = {
        "runners": Runner.objects.exclude(token_digest=""),
        "running": attempts.filter(state=Attempt.State.RUNNING),
        "page": Paginator(attempts.queue(), QUEUE_A_PAGE).get_page(request.GET.get("page")),
        "unserved": unserved.values_list("setup__backend")
        .annotate(Count("change", distinct=True))
        .order_by(),
        "live": True,
    }
    return render(request, "dashboard/runners.html", context)


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    Repository.objects.exists()
    return HttpResponse("ok\n", content_type="text/plain")
