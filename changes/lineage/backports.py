"""The changes of other branches that a change brings to its own."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta

from changes.lineage.branches import looks_like_release
from changes.lineage.claims import Claim, claims_of, says_pick
from changes.lineage.entries import Archive, By, Entry, Index, Key, Kinship
from changes.lineage.leads import MOST_COMMITS, Lead, Proof, confirm, steps_of
from changes.lineage.lineages import Relation
from changes.lineage.patches import Patches

LONGEST_WAIT = timedelta(days=365)
LONGEST_LEAD = timedelta(days=30)
"""How long after its original a backport that does not name it may land, and how long before."""
_NEARBY = range(-10_000, 1000)
_PROOFS = {By.SIZE: Proof.PATCH, By.AUTHORED_AT: Proof.PART}


def find_backports(
    claims: Mapping[Entry, Sequence[Claim]], archive: Archive, patches: Patches
) -> list[Kinship]:
    picks = {entry: [c for c in own if c.relation is Relation.BACKPORT_OF] for entry, own in claims.items()}
    patches.load(step for entry in claims if not entry.on_trunk for step in steps_of(entry))
    marks = {entry: set(_marks(entry, patches)) for entry in claims if not entry.on_trunk}
    keys = {claim.key for own in picks.values() for claim in own}.union(*marks.values())
    index = Index(archive.search(keys))

    leads, unknown = [], []
    for entry, own in picks.items():
        for claim in own:
            found = index.find(claim.key)
            if not found and (name := _stranger(entry, claim)):
                unknown.append(Kinship(entry, Relation.BACKPORT_OF, name, claim.evidence))
            for other in filter(entry.is_apart_from, found):
                if claim.firm or _may_stem_from(entry, other, named=claim.key.by is not By.TITLE):
                    leads.append(Lead.claimed(entry, Relation.BACKPORT_OF, other, claim))
        for key in marks.get(entry, ()):
            alike = (other for other in index.find(key) if _may_stem_from(entry, other, named=False))
            leads += (Lead(entry, Relation.BACKPORT_OF, other, _PROOFS[key.by]) for other in alike)
    named = {(lead.change, lead.origin) for lead in leads if lead.proof is Proof.FILES}
    return [*_without_siblings(confirm(leads, archive, patches), named), *dict.fromkeys(unknown)]


def _marks(entry: Entry, patches: Patches) -> Iterator[Key]:
    """What a cherry-pick has in common with its original, whatever its message."""
    yield from (Key(By.SIZE, patch.size) for step in steps_of(entry) if (patch := patches.get(step)))
    yield from (Key(By.AUTHORED_AT, piece.authored_at) for piece in entry.pieces[:MOST_COMMITS])


def _may_stem_from(entry: Entry, other: Entry, *, named: bool) -> bool:
    """That two changes are alike does not say which is the copy."""
    if not entry.is_apart_from(other):
        return False
    if named:
        return other.time <= entry.time or (other.on_trunk and not entry.on_trunk)
    if not -LONGEST_LEAD <= entry.time - other.time <= LONGEST_WAIT:
        return False
    if not other.on_trunk:
        return other.time < entry.time
    later = other.time > entry.time
    return not (later and any(claim.key == Key(By.NUMBER, entry.number) for claim in claims_of(other)))


def _stranger(entry: Entry, claim: Claim) -> Entry | None:
    """An original on no watched branch. On the trunk, `(#12)` in a title is as often an issue."""
    released = not entry.on_trunk or all(map(looks_like_release, entry.places))
    if not claim.firm:
        return None
    if claim.key.by is By.SHA:
        return Entry.stranger(None, claim.key.value) if released else None
    number = claim.key.value
    if entry.landed_on and entry.title.endswith(f") #{number}" if entry.number else f" #{number}"):
        return None  # its own, with the brackets edited away
    if entry.number and number - entry.number not in _NEARBY:
        return None  # a fork's pull request, a ticket, or a sha of digits
    return Entry.stranger(number) if released or says_pick(entry.title) else None


def _without_siblings(found: Sequence[Kinship], named: set[tuple[Entry, Entry]]) -> Iterator[Kinship]:
    """Two releases that take the same change from the trunk have not taken it from each other."""
    from_trunk = {each.change for each in found if each.origin.on_trunk}
    for each in found:
        if each.change not in from_trunk or (each.change, each.origin) in named or each.origin.on_trunk:
            yield each
