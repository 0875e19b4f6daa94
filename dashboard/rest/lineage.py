from django.http import HttpRequest
from ninja import Query, Router, Schema

from changes.lineage.lineages import Evidence, Lineage, Relation, Relative
from dashboard.lineage.archive import StoredArchive
from dashboard.lineage.on_demand import have_traced
from dashboard.lineage.tracing import standing, stored_lineage
from dashboard.rest.fields import at
from dashboard.rest.lookups import change_numbered, repository_named
from dashboard.rest.paging import Page, Paging, Slice

router = Router(tags=["Changes"])


class Kinship(Schema):
    """`change` backports, reverts or relands `origin`."""

    change: Relative = at("change.relative")
    relation: Relation
    origin: Relative = at("origin.relative")
    evidence: Evidence


@router.get("repositories/{name}/lineage", response=Page[Kinship])
def list_kinships(
    request: HttpRequest, name: str, paging: Query[Paging], relation: Relation | None = None
) -> object:
    """The backports, reverts and relands, the last found first."""
    archive = StoredArchive(repository_named(request, name))
    have_traced(request, archive)
    rows = standing().filter(change__repository=archive.repository)
    page = paging.newest_first(request, rows.filter(relation=relation) if relation else rows)
    return Slice(archive.kinships(page.items), page.next)


@router.get("changes/{int:pk}/lineage", response=Lineage)
def get_lineage(request: HttpRequest, pk: int) -> object:
    """Its backports, reverts and relands, and the release branches that have it."""
    change = change_numbered(request, pk)
    archive = StoredArchive(change.repository)
    have_traced(request, archive, change.pk)
    return stored_lineage(archive, change)
