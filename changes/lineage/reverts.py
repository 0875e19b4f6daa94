"""The earlier changes of its branch that a change undoes."""

from collections.abc import Iterable, Mapping, Sequence

from changes.lineage.claims import Claim
from changes.lineage.entries import Archive, By, Entry, Index, Key, Kinship
from changes.lineage.leads import Lead, Proof, confirm, steps_of
from changes.lineage.lineages import Relation
from changes.lineage.patches import Patches
from changes.reverts import says_revert


def find_reverts(
    claims: Mapping[Entry, Sequence[Claim]], archive: Archive, patches: Patches
) -> list[Kinship]:
    """By what it names. Failing that, by the title that it quotes, or as the inverse of a patch."""
    said = [
        (entry, each) for entry, own in claims.items() for each in own if each.relation is Relation.REVERTS
    ]
    index = Index(archive.search({claim.key for _, claim in said}))
    named, titled = list[Lead](), list[Lead]()
    for entry, claim in said:
        for other in filter(entry.follows, index.find(claim.key)):
            if claim.key.by in (By.NUMBER, By.SHA):
                named.append(Lead.claimed(entry, Relation.REVERTS, other, claim))
            else:  # many changes are called "fix tests"
                titled.append(Lead(entry, Relation.REVERTS, other, Proof.LINES, claim.evidence))
    found = confirm(named, archive, patches)
    settled = {each.change for each in found}
    found += _latest(confirm((lead for lead in titled if lead.change not in settled), archive, patches))

    settled = {each.change for each in found}
    vague = [entry for entry in claims if says_revert(entry.title) and entry not in settled]
    patches.load(step for entry in vague for step in steps_of(entry)[:1])
    sizes = {entry: Key(By.SIZE, patch.size.inverse) for entry in vague if (patch := patches.get(entry.step))}
    index = Index(archive.search(set(sizes.values())))
    inverses = (
        Lead(entry, Relation.REVERTS, other, Proof.PATCH)
        for entry, key in sizes.items()
        for other in filter(entry.follows, index.find(key))
    )
    return found + _latest(confirm(inverses, archive, patches))


def _latest(found: Iterable[Kinship]) -> list[Kinship]:
    """A change that landed twice can only be reverted the second time."""
    ordered = sorted(found, key=lambda each: max(each.origin.places.values()))
    return list({each.change: each for each in ordered}.values())
