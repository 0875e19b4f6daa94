"""The lineage of a stored change."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet

from changes.lineage.branches import looks_like_release
from changes.lineage.family import Family
from changes.lineage.lineages import Lineage, Relation
from dashboard.lineage.archive import StoredArchive
from dashboard.lineage.models import Descent
from dashboard.lineage.regressions import regressions_of
from dashboard.lineage.updating import catch_up
from dashboard.models import Change, Placement, PullRequest


def lineage_of(change: Change) -> Lineage:
    """It first traces what is still untraced, which reads git: keep it out of transactions."""
    archive = StoredArchive(change.repository)
    catch_up(archive, [change.pk])
    return stored_lineage(archive, change)


def stored_lineage(archive: StoredArchive, change: Change) -> Lineage:
    entry = archive.entries([change.pk])[change.pk]

    own = list(Descent.objects.filter(change=change))
    above = [row.origin_id for row in own if row.relation == Relation.BACKPORT_OF and row.origin_id]
    ancestry = archive.kinships(
        {*own, *_closure(Descent.objects.filter(relation=Relation.BACKPORT_OF), above)}
    )
    originals = Family(ancestry).originals(entry)
    broken = regressions_of(archive, originals)
    fixes = (fix for cases in broken.values() for fix in cases.values() if fix)
    roots = {int(each.id) for each in (entry, *originals, *fixes) if each.places}
    offspring = archive.kinships(_closure(standing(), roots, upwards=False))
    releases = [name for name in sorted(archive.tips) if name != archive.trunk or looks_like_release(name)]
    return Family({*ancestry, *offspring}).lineage(entry, releases, broken)


def standing() -> QuerySet[Descent]:
    """Those of changes that have landed or still may, and not of earlier pushes."""
    landed = Placement.objects.filter(change=OuterRef("change"))
    proposed = PullRequest.objects.filter(current=OuterRef("change"), state=PullRequest.State.OPEN)
    return Descent.objects.filter(Q(Exists(landed)) | Q(Exists(proposed)))


def _closure(rows: QuerySet[Descent], ids: Iterable[int], *, upwards: bool = True) -> list[Descent]:
    found: list[Descent] = []
    seen, reached = set[int](), set(ids)
    while reached:
        step = list(rows.filter(change__in=reached) if upwards else rows.filter(origin__in=reached))
        found += step
        seen |= reached
        reached = {pk for row in step if (pk := row.origin_id if upwards else row.change_id)} - seen
    return found
