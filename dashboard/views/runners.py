from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard.insights.queries import waiting
from dashboard.models import Repository

QUEUE_A_PAGE = 50


@require_safe
def runner_list(request: HttpRequest) -> HttpResponse:
    visible = list(Repository.objects.visible_to(request.user))
    hosts, queue = waiting.hosts(), waiting.queue(visible)
    backends = sorted({each.backend for each in hosts} | {each.backend for each in queue})
    if (backend := request.GET.get("backend", "")) in backends:
        hosts = [each for each in hosts if each.backend == backend]
        queue = [each for each in queue if each.backend == backend]
    context = {
        "runners": hosts,
        "backends": backends,
        "backend": backend if backend in backends else "",
        "running": sum(not each.place for each in queue),
        "queued": sum(bool(each.place) for each in queue),
        "page": Paginator(queue, QUEUE_A_PAGE).get_page(request.GET.get("page")),
        "unserved": waiting.unserved(visible),
        "live": True,
    }
    return render(request, "dashboard/runners.html", context)


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    Repository.objects.exists()
    return HttpResponse("ok\n", content_type="text/plain")
