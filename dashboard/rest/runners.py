from django.http import HttpRequest
from ninja import Query, Router

from dashboard.insights.queries import waiting
from dashboard.models import Repository
from dashboard.rest.paging import Page, Paging

router = Router(tags=["Runners and the queue"])


@router.get("runners", response=Page[waiting.Host])
def list_runners(request: HttpRequest, paging: Query[Paging]) -> object:
    return paging.in_order(request, waiting.hosts())


@router.get("queue", response=Page[waiting.Waiting])
def list_queue(request: HttpRequest, paging: Query[Paging]) -> object:
    """What runs, and then what waits, in its order and with the expected wait."""
    return paging.in_order(request, waiting.queue(list(Repository.objects.visible_to(request.user))))


@router.get("queue/unserved", response=Page[waiting.Unserved])
def list_unserved(request: HttpRequest, paging: Query[Paging]) -> object:
    """Backends that changes wait for, and that no attached runner has."""
    return paging.in_order(request, waiting.unserved(list(Repository.objects.visible_to(request.user))))
