"""Keeping the stored lineage up with the branches, and with what pull requests say."""

import hashlib
import logging
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from django.db import transaction
from django.db.models import Exists, Max, Min, OuterRef, Q, QuerySet

from changes.git import GitError
from changes.lineage.backports import LONGEST_LEAD, LONGEST_WAIT
from changes.lineage.entries import Entry, Kinship
from changes.lineage.lineages import Relation
from changes.lineage.tracing import trace
from dashboard.lineage.archive import StoredArchive, batches
from dashboard.lineage.models import Descent, TracedHistory, TracedPull
from dashboard.lineage.suspects import lookalikes, outspoken
from dashboard.models import Placement
from dashboard.queue.locks import lock_repository

logger = logging.getLogger(__name__)


def catch_up(archive: StoredArchive, change_ids: Collection[int] = ()) -> None:
    """Trace what is untraced of the branches, and of these changes. It may read git: hold no transaction."""
    try:
        _trace_history(archive)
        for entry in archive.entries(change_ids).values():
            _trace_pull(archive, entry)
    except GitError as error:
        logger.info("The lineage of %s waits: %s", archive.repository, error)


def is_behind(archive: StoredArchive, change_ids: Collection[int] = ()) -> bool:
    """Whether `catch_up` has anything to do."""
    traced = TracedHistory.objects.filter(repository=archive.repository).values_list("tips", flat=True)
    if archive.branches and traced.first() != archive.tips:
        return True
    return any(_untraced_digest(archive, entry) for entry in archive.entries(change_ids).values())


def _trace_history(archive: StoredArchive) -> None:
    """One query where nothing has moved."""
    repository = archive.repository
    state = TracedHistory.objects.filter(repository=repository)
    before = state.first()
    if not archive.branches or (before and before.tips == archive.tips):
        return
    placements = Placement.objects.filter(branch__in=archive.branches)
    last = placements.aggregate(last=Max("pk", default=0))["last"]
    landed = repository.changes.filter(Exists(Placement.objects.filter(change=OuterRef("pk"))))
    if before and before.trunk == archive.trunk and before.tips.keys() <= archive.tips.keys():
        landed = landed.filter(_affected(placements, before.last_placement))
    stale = set(Descent.objects.filter(change__in=landed).values_list("change", flat=True))
    reverts = _reverts(archive, but=stale)
    suspects = outspoken(landed, archive.trunk)
    found = trace(repository.git, archive.entries(suspects).values(), archive, reverts)
    reverts += (each for each in found if each.relation is Relation.REVERTS)
    alike = lookalikes(landed, reverts) - suspects
    found += trace(repository.git, archive.entries(alike).values(), archive, reverts)
    with transaction.atomic():
        lock_repository(repository.pk)
        if state.filter(last_placement__gt=last).exists():  # another has got further meanwhile
            return
        _replace(stale, found)
        reached = {"trunk": archive.trunk, "tips": archive.tips, "last_placement": last}
        TracedHistory.objects.update_or_create(repository=repository, defaults=reached)


def _untraced_digest(archive: StoredArchive, entry: Entry) -> str | None:
    """Of a change that has not landed, or whose description may have come after it did. None if traced."""
    if entry.landed_on and not entry.description:
        return None
    # Until it lands, whatever lands elsewhere may be its original.
    read = (
        entry.title,
        entry.description,
        sorted(entry.places),
        entry.landed_on or sorted(archive.tips.items()),
    )
    digest = hashlib.sha256(repr(read).encode()).hexdigest()
    return None if TracedPull.objects.filter(change=int(entry.id), digest=digest).exists() else digest


def _trace_pull(archive: StoredArchive, entry: Entry) -> None:
    if (digest := _untraced_digest(archive, entry)) is None:
        return
    found = trace(archive.repository.git, [entry], archive, _reverts(archive, but={entry.id}))
    with transaction.atomic():
        lock_repository(archive.repository.pk)
        _replace({int(entry.id)}, found)
        TracedPull.objects.update_or_create(change_id=entry.id, defaults={"digest": digest})


def _affected(placements: QuerySet[Placement], last_traced: int) -> Q:
    """The changes that are new, and those that may stem from one of them."""
    seen_before = Placement.objects.filter(change=OuterRef("change"), pk__lte=last_traced)
    fresh = placements.filter(~Exists(seen_before), pk__gt=last_traced)
    times = fresh.aggregate(first=Min("change__head__committed_at"), last=Max("change__head__committed_at"))
    waiting = Q(pk__in=Descent.objects.filter(origin=None).values("change"))
    if times["first"] is None:
        return waiting
    # Imported histories hold dates to which no year can be added.
    latest = min(times["last"], datetime.max.replace(tzinfo=UTC) - LONGEST_WAIT) + LONGEST_WAIT
    return waiting | Q(head__committed_at__range=(times["first"] - LONGEST_LEAD, latest))


def _reverts(archive: StoredArchive, but: Collection[int | str]) -> list[Kinship]:
    stored = Descent.objects.filter(change__repository=archive.repository, relation=Relation.REVERTS)
    return [each for each in archive.kinships(stored) if each.change.landed_on and each.change.id not in but]


def _replace(stale: set[int], found: Sequence[Kinship]) -> None:
    for batch in batches(list(stale.union(each.change.id for each in found))):
        Descent.objects.filter(change__in=batch).delete()
    Descent.objects.bulk_create(
        Descent(change_id=change.id, relation=relation, evidence=evidence, origin_id=origin.id)
        if origin.places
        else Descent(
            change_id=change.id, relation=relation, evidence=evidence, number=origin.number, sha=origin.commit
        )
        for change, relation, origin, evidence in found
    )
