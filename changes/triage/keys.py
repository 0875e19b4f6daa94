"""Giving each finding a key of its own, which it keeps from one head of a pull request to the next."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, product
from math import hypot

from changes.triage.findings import Finding, digest
from changes.triage.snapshot import Snapshot
from changes.triage.source import Source, squeezed

_LINES_AROUND = 20
_LIKE_ENOUGH = 0.6
"""The likeness of two findings' surroundings at which one function is taken for the other, renamed."""

Version = tuple[Snapshot, Sequence[Finding]]
"""A head and its findings."""


def told_apart(findings: Iterable[Finding]) -> list[Finding]:
    """Of those that are alike but for their line, the topmost has the plain key."""
    places: dict[tuple[int, str], Finding] = {}
    for each in sorted(findings, key=lambda each: (each.line, -each.weight)):
        places.setdefault((each.line, each.key), each)
    return _with_keys(list(places.values()), {}, ())


def inheriting_keys(now: Snapshot, findings: Sequence[Finding], others: Iterable[Version]) -> list[Finding]:
    """Each takes the key that it has in the first of `others` to hold it. No other gets a key of theirs."""
    places = [_Place(now, each) for each in findings]
    inherited: dict[int, str] = {}
    known: set[str] = set()
    for then, earlier in others:
        for index, key in _pairs([_Place(then, each) for each in earlier], places):
            if key not in inherited.values():
                inherited.setdefault(index, key)
        known.update(each.key for each in earlier)
    return _with_keys(findings, inherited, known)


@dataclass(frozen=True, eq=False)
class _Place:
    """A finding at one head. Its file is read only where the finding alone does not settle a match."""

    head: Snapshot
    finding: Finding

    @cached_property
    def source(self) -> Source | None:
        return self.head.get(self.finding.path) if self.finding.path else None

    @cached_property
    def scope(self) -> str:
        """The function or class that it is in, or about. Most subjects start with one."""
        name = self.finding.subject.partition(" ")[0]
        return name if self.source and name in self.source.outline.definitions else ""

    def is_missing_at(self, other: Snapshot) -> bool:
        """Its file or its function is."""
        source = other.get(self.finding.path)
        return source is None or (bool(self.scope) and self.scope not in source.outline.definitions)

    @cached_property
    def surroundings(self) -> dict[tuple[int, str], float]:
        """The lines above and below, of which the nearer weigh more. A vector of length 1."""
        if self.source is None:
            return {}
        lines, line = self.source.text.split("\n"), self.finding.line
        own_name = re.compile(rf"\b{re.escape(self.scope.rpartition('.')[2])}\b")
        weights: dict[tuple[int, str], float] = {}
        for side, near in enumerate((lines[: line - 1][::-1], lines[line:])):
            worded = (each[:400] for each in near[:_LINES_AROUND] if re.search(r"\w", each))
            for distance, each in enumerate(worded, 1):
                weights.setdefault((side, squeezed(own_name.sub("", each))), 1 / distance)
        length = hypot(*weights.values())
        return {key: weight / length for key, weight in weights.items()}

    def likeness(self, other: "_Place") -> float:
        return sum(weight * other.surroundings.get(key, 0) for key, weight in self.surroundings.items())


def _pairs(old: Sequence[_Place], new: Sequence[_Place]) -> Iterator[tuple[int, str]]:
    """The index of each of `new` that is one of `old`, with the key that it had."""
    indices = {place: index for index, place in enumerate(new)}
    paired: set[_Place] = set()
    for kind, fits in ((_in_place, _covers_no_more), (_anywhere, _has_moved)):
        groups: dict[tuple[str, ...], tuple[list[_Place], list[_Place]]] = defaultdict(lambda: ([], []))
        for side, places in enumerate((old, new)):
            for place in sorted(places, key=lambda each: (each.finding.path, each.finding.line)):
                if place not in paired:
                    groups[kind(place.finding)][side].append(place)
        for group in groups.values():
            possible = [pair for pair in product(*group) if fits(*pair)]
            if len(possible) > 1:
                possible.sort(key=lambda pair: -pair[0].likeness(pair[1]))
            for before, after in possible:
                if paired.isdisjoint((before, after)):
                    paired |= {before, after}
                    yield indices[after], before.finding.key


def _in_place(finding: Finding) -> tuple[str, ...]:
    return finding.rule, finding.path, finding.subject


def _anywhere(finding: Finding) -> tuple[str, ...]:
    return finding.rule, finding.subject.partition(" ")[2]


def _covers_no_more(before: _Place, after: _Place) -> bool:
    return not 0 < before.finding.extent < after.finding.extent


def _has_moved(before: _Place, after: _Place) -> bool:
    """With its file or its function. The same fault, mended here and made there, is another finding."""
    return (
        bool(before.finding.path)
        and _covers_no_more(before, after)
        and before.is_missing_at(after.head)
        and after.is_missing_at(before.head)
        and (
            before.finding.subject == after.finding.subject
            or (bool(before.scope and after.scope) and before.likeness(after) > _LIKE_ENOUGH)
        )
    )


def _with_keys(
    findings: Sequence[Finding], given: dict[int, str], reserved: Collection[str]
) -> list[Finding]:
    """One that is given no key keeps its own if that is free, and else gets the next that is."""
    keys, taken = dict(given), {*given.values(), *reserved}
    spare: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
    for index, finding in enumerate(findings):
        if index not in keys:
            key = finding.key
            while key in taken:
                key = digest(finding.key, next(spare[finding.key]))
            keys[index] = key
            taken.add(key)
    return [
        each if each.key == keys[index] else replace(each, given_key=keys[index])
        for index, each in enumerate(findings)
    ]
