"""A guess that one change repeats or undoes another, and the test that settles it."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from changes.diffs import Step
from changes.lineage.claims import Claim
from changes.lineage.entries import Archive, Entry, Kinship
from changes.lineage.lineages import Evidence, Relation
from changes.lineage.patches import Patch, Patches

MOST_COMMITS = 250
"""Of one change, that are compared one by one."""
MOST_LINES = 100_000
"""A larger change is not compared line by line."""
_MOST_OF_IT = 0.6
_NEARLY_ALL = 0.9
_FEWEST_LINES = 3


class Proof(Enum):
    FILES = auto()
    """It is said outright, and they have a file in common."""
    LINES = auto()
    """It does most of what the other does."""
    PART = auto()
    """The other does nearly all that one of its commits does."""
    PATCH = auto()
    """It, or one of its commits, does exactly what the other does."""


class Lead(NamedTuple):
    change: Entry
    relation: Relation
    origin: Entry
    proof: Proof
    evidence: Evidence = Evidence.PATCH

    @classmethod
    def claimed(cls, change: Entry, relation: Relation, origin: Entry, claim: Claim) -> "Lead":
        return cls(change, relation, origin, Proof.FILES if claim.firm else Proof.LINES, claim.evidence)


def steps_of(entry: Entry) -> list[Step]:
    """The whole change, and then each of its commits."""
    if _is_huge(entry):
        return []
    own = [(each.sha, each.parent) for each in entry.pieces[:MOST_COMMITS] if each.parent]
    return list(dict.fromkeys([entry.step, *own]))


def confirm(leads: Iterable[Lead], archive: Archive, patches: Patches) -> list[Kinship]:
    """Those that hold, each pair once, with its strongest evidence."""
    leads = [lead for lead in dict.fromkeys(leads) if not _same_pull(lead.change, lead.origin)]
    paths = archive.paths({entry for lead in leads for entry in (lead.change, lead.origin)})
    # A file may have moved between the branches.
    names = {entry: {path.rpartition("/")[2] for path in own} for entry, own in paths.items()}
    leads = [lead for lead in leads if _may_hold(lead, names.get(lead.change), names.get(lead.origin))]
    patches.load(step for lead in leads for step in _needed(lead))
    found: dict[tuple[Entry, Entry], Kinship] = {}
    for lead in sorted(leads, key=lambda lead: list(Evidence).index(lead.evidence)):
        if (lead.change, lead.origin) not in found and _holds(lead, patches):
            found[lead.change, lead.origin] = Kinship(*lead[:3], lead.evidence)
    return list(found.values())


def _same_pull(one: Entry, other: Entry) -> bool:
    """A plain `git cherry-pick` keeps the subject, and so lands one number on two branches."""
    copied = bool(one.landed_on) and one.is_apart_from(other)
    return one.commit == other.commit or (
        one.number is not None and one.number == other.number and not copied
    )


def _is_huge(entry: Entry) -> bool:
    return entry.size is not None and entry.size.added + entry.size.deleted > MOST_LINES


def _may_hold(lead: Lead, ours: set[str] | None, theirs: set[str] | None) -> bool:
    if ours is None or theirs is None:
        return True
    return theirs <= ours if lead.proof is Proof.PATCH else not ours.isdisjoint(theirs)


def _is_settled(lead: Lead) -> bool:
    """Without a look at the lines."""
    ours, theirs = lead.change.size, lead.origin.size
    mirrored = theirs is not None and ours == theirs.inverse != theirs
    return lead.proof is Proof.FILES and (lead.relation is not Relation.REVERTS or mirrored)


def _needed(lead: Lead) -> Iterator[Step]:
    if not _is_settled(lead):
        yield from steps_of(lead.origin)[:1]
        yield from steps_of(lead.change)[: None if lead.proof in (Proof.PART, Proof.PATCH) else 1]


def _holds(lead: Lead, patches: Patches) -> bool:
    ours, theirs = patches.get(lead.change.step), patches.get(lead.origin.step)
    if _is_settled(lead):
        return True
    if ours is None or theirs is None:
        return lead.proof is Proof.FILES
    if lead.relation is Relation.REVERTS:
        theirs = theirs.inverse
    if lead.proof is Proof.FILES:  # the message of a revert of a revert quotes both
        return ours.share_of(theirs) >= ours.share_of(theirs.inverse)
    if lead.proof is Proof.LINES:
        # A backport may take a part, while to undo a part is not to revert.
        in_part = lead.relation is Relation.BACKPORT_OF and _is_part_of(ours, theirs)
        return in_part or ours.share_of(theirs) >= _MOST_OF_IT
    own = filter(None, map(patches.get, steps_of(lead.change)))
    return any(
        each.same_as(theirs) or (lead.proof is Proof.PART and _is_part_of(each, theirs)) for each in own
    )


def _is_part_of(part: Patch, whole: Patch) -> bool:
    return len(part.added) + len(part.removed) >= _FEWEST_LINES and whole.share_of(part) >= _NEARLY_ALL
