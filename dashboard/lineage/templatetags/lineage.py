from django import template
from django.http import HttpRequest
from django.urls import reverse

from changes.lineage.lineages import Lineage, Relation, Relative
from dashboard.lineage import tracing
from dashboard.lineage.archive import StoredArchive
from dashboard.lineage.on_demand import have_traced
from dashboard.models import Change, Repository
from dashboard.on_demand.asking import NotReady

register = template.Library()

_WORDING = {
    Relation.BACKPORT_OF: "Backport of",
    Relation.REVERTS: "Reverts",
    Relation.RELANDS: "Relands",
    Relation.BACKPORTED_BY: "Backported by",
    Relation.REVERTED_BY: "Reverted by",
    Relation.RELANDED_BY: "Relanded by",
}


@register.simple_tag
def lineage_so_far(request: HttpRequest, change: Change) -> dict[str, Lineage | NotReady | None]:
    archive, waiting = StoredArchive(change.repository), None
    try:
        have_traced(request, archive, change.pk, wait=False)
    except NotReady as error:
        waiting = error
    return {"lineage": tracing.stored_lineage(archive, change), "waiting": waiting}


@register.filter
def worded(relation: str) -> str:
    return _WORDING[Relation(relation)]


@register.inclusion_tag("lineage/relative.html")
def relative(repository: Repository, other: Relative, *, titled: bool = True) -> dict[str, object]:
    """One on no watched branch has no page here, but may have one on GitHub."""
    if other.branches:
        url = reverse("change", args=[repository.name, other.commit])
    elif other.commit and other.pull_request:
        url = reverse("pull_request", args=[repository.name, other.pull_request])
    else:
        place = f"pull/{other.pull_request}" if other.pull_request else f"commit/{other.commit}"
        url = repository.github_url and f"{repository.github_url}/{place}"
    return {"other": other, "url": url, "titled": titled}
