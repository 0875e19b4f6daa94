"""Picking out the few changes of a long history that are worth tracing, from their rows alone."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Exists, OuterRef, QuerySet

from changes.lineage.claims import may_claim
from changes.lineage.entries import Entry, Kinship
from changes.lineage.relands import may_follow
from dashboard.lineage.archive import batches
from dashboard.models import Change, Placement


def outspoken(changes: QuerySet[Change], trunk: str) -> set[int]:
    """Those beside the trunk, and those whose words may name another change."""
    on_trunk = Exists(Placement.objects.filter(change=OuterRef("pk"), branch__name=trunk))
    rows = changes.values_list("pk", on_trunk, "title", "pull_request__body")
    found = {pk for pk, placed, title, body in rows if not placed or may_claim(f"{title}\n{body}")}
    brought = Change.commits.through.objects.filter(change__in=changes)
    messages = brought.values_list("change", "commit__subject", "commit__body")
    return found | {pk for pk, subject, body in messages if may_claim(body, subject)}


def lookalikes(changes: QuerySet[Change], reverts: Iterable[Kinship]) -> set[int]:
    """Those with the title or the size of a reverted change."""
    undoers: dict[object, list[Entry]] = defaultdict(list)
    for each in reverts:
        for mark in (each.origin.title, each.origin.size):
            undoers[mark].append(each.change)
    alike = {
        pk: [*undoers.get(title, ()), *undoers.get(tuple(size), ())]
        for pk, title, *size in changes.values_list("pk", "title", "file_count", "added", "deleted")
        if title in undoers or tuple(size) in undoers
    }
    timed = (
        row
        for batch in batches(list(alike))
        for row in Change.objects.filter(pk__in=batch).values_list("pk", "head__committed_at")
    )
    return {pk for pk, time in timed if any(may_follow(time, revert) for revert in alike[pk])}
