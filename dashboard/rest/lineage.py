from django.http import HttpRequest
from ninja import Router

from changes.lineage.lineages import Lineage
from dashboard.lineage.tracing import lineage_of
from dashboard.rest.lookups import change_numbered

router = Router(tags=["Changes"])


@router.get("changes/{int:pk}/lineage", response=Lineage)
def get_lineage(request: HttpRequest, pk: int) -> object:
    """Its backports, reverts and relands, and the release branches that have it."""
    return lineage_of(change_numbered(request, pk))
