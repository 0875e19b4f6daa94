"""From kinships to one change's lineage: its links, the releases that hold it, and its hazards."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from changes.lineage.entries import Entry, Kinship
from changes.lineage.lineages import Hazard, Holding, Lineage, Link, Relation

Broken = Mapping[str, Entry | None]
"""The cases that a change broke, each with the change that mended it."""

_SEEN_FROM_ORIGIN = {
    Relation.BACKPORT_OF: Relation.BACKPORTED_BY,
    Relation.REVERTS: Relation.REVERTED_BY,
    Relation.RELANDS: Relation.RELANDED_BY,
}


class Family:
    def __init__(self, kinships: Iterable[Kinship]) -> None:
        self._origins: dict[Entry, list[Kinship]] = defaultdict(list)
        self._offspring: dict[Entry, list[Kinship]] = defaultdict(list)
        for each in sorted(kinships, key=lambda each: (_age(each.change), _age(each.origin))):
            self._origins[each.change].append(each)
            self._offspring[each.origin].append(each)

    def lineage(self, entry: Entry, releases: Iterable[str], broken: Mapping[Entry, Broken]) -> Lineage:
        links = [Link(each.relation, each.origin.relative, each.evidence) for each in self._origins[entry]]
        links += (
            Link(_SEEN_FROM_ORIGIN[each.relation], each.change.relative, each.evidence)
            for each in self._offspring[entry]
        )
        # A pull request that was merged by rebasing is several changes.
        by_name = {(link.relation, link.other.name): link for link in links}
        return Lineage(
            tuple(sorted(by_name.values(), key=lambda link: list(Relation).index(link.relation))),
            tuple(filter(None, (self._holding(entry, branch) for branch in releases))),
            tuple(self._hazards(entry, broken)),
        )

    def originals(self, entry: Entry) -> list[Entry]:
        """What it backports, at any remove."""
        found = [entry]
        for each in found:
            direct = (kin.origin for kin in self._origins[each] if kin.relation is Relation.BACKPORT_OF)
            found.extend(origin for origin in direct if origin not in found)
        return found[1:]

    def _heirs(self, entry: Entry, *relations: Relation) -> list[Entry]:
        """Itself, and all that stem from it in these ways."""
        found = [entry]
        for each in found:
            direct = (kin.change for kin in self._offspring[each] if kin.relation in relations)
            found.extend(change for change in direct if change not in found)
        return found

    def _carriers(self, entry: Entry) -> list[Entry]:
        return self._heirs(entry, Relation.BACKPORT_OF, Relation.RELANDS)

    def _reverts(self, entry: Entry) -> list[Entry]:
        direct = (each.change for each in self._offspring[entry] if each.relation is Relation.REVERTS)
        return [change for change in direct if change.landed_on]

    def _holding(self, entry: Entry, branch: str) -> Holding | None:
        carriers = self._carriers(entry)
        if not (there := [each for each in carriers if branch in each.landed_on]):
            return None
        last = max(there, key=lambda each: each.places[branch])
        reverts = (revert for each in carriers for revert in self._reverts(each))
        undoing = (each for revert in reverts for each in self._heirs(revert, Relation.BACKPORT_OF))
        reverted = any(
            branch in each.landed_on and each.places[branch] > last.places[branch] for each in undoing
        )
        return Holding(branch, None if last == entry else last.relative, reverted)

    def _hazards(self, entry: Entry, broken: Mapping[Entry, Broken]) -> Iterator[Hazard]:
        if self._reverts(entry):
            return
        originals = self.originals(entry)
        for original in originals:
            cases = {
                case: fix
                for case, fix in broken.get(original, {}).items()
                if fix is None or not self._comes_with(fix, entry, originals)
            }
            reverts = self._reverts(original)
            # A reland holds what was missing the first time.
            remedies = [*reverts, *self._heirs(original, Relation.RELANDS)[1:]]
            if any(self._comes_with(each, entry, originals) for each in remedies):
                continue
            if cases or reverts:
                fixes = dict.fromkeys([*reverts, *sorted(filter(None, cases.values()), key=_age)])
                named = tuple(sorted(filter(None, cases)))
                yield Hazard(original.relative, tuple(each.relative for each in fixes), named, bool(reverts))

    def _comes_with(self, fix: Entry, entry: Entry, originals: Collection[Entry]) -> bool:
        """The backport brings it too, or its branch has it."""
        return fix in originals or any(
            not entry.places.keys().isdisjoint(each.landed_on) for each in self._carriers(fix)
        )


def _age(entry: Entry) -> tuple[object, ...]:
    return entry.time, max(entry.places.values(), default=0), entry.number or 0, entry.commit
