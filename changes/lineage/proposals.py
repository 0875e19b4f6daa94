"""The lineage of a change from a clone alone, as its author can ask for it before pushing."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from changes.git import Git, text
from changes.history import Change
from changes.lineage.backports import LONGEST_LEAD
from changes.lineage.branches import TRUNK_NAMES, looks_like_release
from changes.lineage.claims import claims_of, plain_title, says_pick
from changes.lineage.clones import CloneArchive, as_entry, read_line
from changes.lineage.entries import UNLANDED, By, Entry
from changes.lineage.family import Broken, Family
from changes.lineage.lineages import Lineage, Relation
from changes.lineage.relands import LONGEST_ABSENCE
from changes.lineage.tracing import trace
from changes.reverts import says_revert

Regressions = Callable[[Sequence[Entry]], Mapping[Entry, Broken]]
"""Asked about a backport's originals."""

_REFS = ("refs/heads", "refs/remotes")
_QUOTED_START = 30  # GitHub cuts a long title short when it quotes it


@dataclass(frozen=True)
class Proposal:
    change: Change
    onto: str
    """The commit that it is meant for."""
    typed: str
    """What the author called that commit."""
    title: str
    description: str = ""


def lineage_in_clone(git: Git, proposal: Proposal, regressions: Regressions | None = None) -> Lineage:
    """It has what the change stems from, and its hazards. The rest lies in its future."""
    branches = _branches(git)
    trunk = next((name for name in branches if name in TRUNK_NAMES), "")
    entry = replace(
        as_entry(proposal.change, {}, on_trunk=True),
        id="proposal", title=proposal.title, description=proposal.description,
    )  # fmt: skip
    line = _release(git, proposal, entry, branches, trunk) if trunk else ""
    # Beside the trunk, the number in a subject may be the original's.
    number = None if line else entry.number
    entry = replace(entry, number=number, places={line or trunk: UNLANDED}, on_trunk=not line)
    if entry.on_trunk and not _worth_a_search(git, entry, proposal.onto):
        return Lineage()

    archive = CloneArchive(git, _entries(git, entry, proposal.onto, trunk, branches.get(trunk, "")))
    if (line or says_revert(entry.title)) and (paths := archive.paths([entry]).get(entry)):
        archive.measure(list(paths))
    undoing = [each for each in archive.entries.values() if says_revert(each.title)]
    found = trace(git, [*undoing, entry], archive)
    if originals := [each for each in Family(found).originals(entry) if each.places]:
        since = min(each.time for each in originals) - LONGEST_LEAD
        later = (each for each in archive.entries.values() if each.time >= since and each not in undoing)
        found += trace(git, later, archive, [each for each in found if each.relation is Relation.REVERTS])
    broken = {
        original: {case: fix and archive.entries.get(fix.commit, fix) for case, fix in cases.items()}
        for original, cases in (regressions(originals) if regressions and originals else {}).items()
    }
    return Family(found).lineage(entry, (), broken)


def _branches(git: Git) -> dict[str, str]:
    """The newest first. A remote's go by their plain names, as an author's own copy may be stale."""
    listed = git("for-each-ref", "--sort=-committerdate", "--format=%(objectname) %(refname)", *_REFS)
    found: dict[str, str] = {}
    for sha, ref in (row.split(" ", 1) for row in text(listed).split("\n") if row):
        found.setdefault(re.sub(r"^refs/(heads|remotes/[^/]+)/", "", ref), sha)
    return found


def _release(git: Git, proposal: Proposal, entry: Entry, branches: Mapping[str, str], trunk: str) -> str:
    """The name of the line that it is meant for, or nothing for the trunk."""
    typed = re.split("[~^]", proposal.typed)[0]
    name = next((each for each in (typed, typed.partition("/")[2]) if each in branches), "")
    if name and name != "HEAD":
        return "" if name in TRUNK_NAMES else name
    fork = git.merge_base(branches[trunk], entry.commit)
    if fork in (entry.commit, None):
        return ""
    holding = git.words("for-each-ref", f"--contains={entry.commit}", "--format=%(refname:short)", *_REFS)
    if release := next(filter(looks_like_release, holding), ""):
        return release
    picks = any(claim.firm and claim.relation is Relation.BACKPORT_OF for claim in claims_of(entry))
    parted = git.merge_base(branches[trunk], proposal.onto) not in (proposal.onto, branches[trunk])
    return proposal.onto[:10] if picks or parted else ""


def _worth_a_search(git: Git, entry: Entry, onto: str) -> bool:
    """Most changes to the trunk name nothing, and no recent revert names them."""
    claims = claims_of(entry)
    if says_revert(entry.title) or says_pick(entry.title):
        return True
    if any(claim.relation is not Relation.BACKPORT_OF for claim in claims):
        return True
    since = f"--max-age={max(0, int((entry.time - LONGEST_ABSENCE).timestamp()))}"
    reverts = text(git("rev-list", "--first-parent", since, "-i", "--grep=revert", "--format=%B", onto, "--"))
    numbers = (f"#{claim.key.value}" for claim in claims if claim.key.by is By.NUMBER)
    return any(mark in reverts for mark in (plain_title(entry.title)[:_QUOTED_START], *numbers) if mark)


def _entries(git: Git, entry: Entry, onto: str, trunk: str, tip: str) -> Iterator[Entry]:
    (line,) = entry.places
    fork = onto if entry.on_trunk else git.merge_base(tip, onto) or onto
    shared = read_line(git, [fork])
    for position, change in enumerate(shared):
        yield as_entry(change, dict.fromkeys((line, trunk), position), on_trunk=True)
    if not entry.on_trunk:
        for position, change in enumerate(read_line(git, [onto, f"^{fork}"]), len(shared)):
            yield as_entry(change, {line: position}, on_trunk=False)
        until = f"--min-age={int(entry.time.timestamp() + LONGEST_ABSENCE.total_seconds())}"
        for position, change in enumerate(read_line(git, [until, tip, f"^{fork}"]), len(shared)):
            yield as_entry(change, {trunk: position}, on_trunk=True)
