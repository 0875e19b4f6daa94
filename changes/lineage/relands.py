"""The reverted changes that a change brings back."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from changes.lineage.claims import Claim, plain_title
from changes.lineage.entries import Archive, By, Entry, Index, Key, Kinship
from changes.lineage.leads import Lead, Proof, confirm
from changes.lineage.lineages import Evidence, Relation
from changes.lineage.patches import Patches

LONGEST_ABSENCE = timedelta(days=90)
"""How long after the revert a reland that names nothing is still known by its title or its patch."""


def may_follow(time: datetime, revert: Entry) -> bool:
    # An open pull request may have been written before the revert.
    return abs(time - revert.time) <= LONGEST_ABSENCE


def find_relands(
    claims: Mapping[Entry, Sequence[Claim]], reverts: Iterable[Kinship], archive: Archive, patches: Patches
) -> list[Kinship]:
    """`reverts` are all that are known, with those among `claims`."""
    undoers, undone = defaultdict(list), defaultdict(list)
    for each in reverts:
        undoers[each.origin].append(each.change)
        undone[each.change].append(each)
    index = Index(undoers)

    leads: list[Lead] = []
    for entry, own in claims.items():
        possible = [
            Lead(entry, Relation.RELANDS, first.origin, Proof.FILES, second.evidence)
            for second in undone.get(entry, ())
            for first in undone.get(second.origin, ())
        ]
        for claim in own:
            if claim.relation is not Relation.REVERTS:
                firm = claim._replace(firm=claim.firm and claim.relation is Relation.RELANDS)
                possible += (
                    Lead.claimed(entry, Relation.RELANDS, each, firm) for each in index.find(claim.key)
                )
        for key, proof, evidence in (
            (Key(By.TITLE, plain_title(entry.title)), Proof.LINES, Evidence.MESSAGE),
            (Key(By.SIZE, entry.size), Proof.PATCH, Evidence.PATCH),
        ):
            alike = (
                each
                for each in index.find(key)
                if key.value and any(may_follow(entry.time, revert) for revert in undoers[each])
            )
            possible += (Lead(entry, Relation.RELANDS, each, proof, evidence) for each in alike)
        # To undo a reland is to do again what the first revert did, and no reland.
        leads += (
            lead
            for lead in possible
            if any(map(entry.follows, undoers[lead.origin])) and not _is_plain_revert(lead.origin, undone)
        )
    return confirm(leads, archive, patches)


def _is_plain_revert(entry: Entry, undone: Mapping[Entry, Sequence[Kinship]]) -> bool:
    """And not the revert of one. Each step leads to an earlier change, so this ends."""
    depth = 0
    while earlier := undone.get(entry):
        entry, depth = earlier[0].origin, depth + 1
    return depth % 2 == 1
