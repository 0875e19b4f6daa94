"""Tells the code that a change introduces from the code that it moves, reformats or touches up."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from changes.triage.change import File
from changes.triage.findings import Finding
from changes.triage.later import Later
from changes.triage.source import LONGEST_STATEMENT, Source, squeezed, squeezed_lines

T = TypeVar("T")

_QUALIFIER = re.compile(r"\b\w+::|\b(?:const|self|this)\b")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, eq=False)
class Sighting:
    """Something that a rule looks for, in one version of a file."""

    source: Source
    start: int
    end: int
    kind: str = ""

    @property
    def line(self) -> int:
        return self.source.line_at(self.start)

    @property
    def text(self) -> str:
        return self.source.bare[self.start : min(self.end, self.start + LONGEST_STATEMENT)]

    @property
    def scope(self) -> str:
        return self.source.scope_at(self.start)

    @property
    def is_in_macro(self) -> bool:
        """Where the branches around it are not outlined."""
        return self.source.text.endswith("\\", *self.source.span_of(max(1, self.line - 1)))

    @property
    def words(self) -> tuple[str, ...]:
        """What stays when code is ported to another namespace, or from pointers to references."""
        return tuple(_WORD.findall(_QUALIFIER.sub("", self.text)))

    @property
    def subject(self) -> str:
        return f"{self.scope} {squeezed(self.text)[:240]}"

    def finding(self, rule: str, weight: int, message: str, message_zh: str) -> Finding:
        return Finding(rule, self.source.path, self.line, message, message_zh, self.subject, weight)


Look = Callable[[Source], Iterable[Sighting]]


def unmatched(old: Iterable[T], new: Iterable[T], *keys: Callable[[T], Hashable]) -> tuple[list[T], list[T]]:
    """What is left on each side after pairing off those with equal keys, one key after the other."""
    old, new = list(old), list(new)
    for key in keys:
        spare = defaultdict(list)
        for each in reversed(old):
            spare[key(each)].append(each)
        paired, left = set(), []
        for each in new:
            if twins := spare[key(each)]:
                paired.add(id(twins.pop()))
            else:
                left.append(each)
        old, new = [each for each in old if id(each) not in paired], left
    return old, new


def introduced(files: Sequence[File], look: Look, hint: re.Pattern[str]) -> list[Sighting]:
    """`hint` matches the first line of every sighting, and spares the reading of most files."""
    new = {
        seen: (file, hunk)
        for file in files
        if hint.search(file.added)
        for seen in look(file.new)
        if (hunk := file.adding(seen.line))
    }
    if not new:
        return []
    old = {
        seen: (file, hunk)
        for file in files
        if hint.search(file.removed)
        for seen in look(file.old)
        if (hunk := file.removing(seen.line))
    }
    where = old | new
    departed, arrived = unmatched(old, new, lambda seen: (where[seen][0], seen.scope, seen.words))
    # What moves may land in several places, as when a kernel is split by backend.
    moved = {seen.words for seen in departed}.intersection(seen.words for seen in arrived)
    _, fresh = unmatched(
        (seen for seen in departed if seen.words not in moved),
        (seen for seen in arrived if seen.words not in moved),
        lambda seen: (where[seen], seen.kind),
        lambda seen: (seen.scope or where[seen][0], seen.kind),
    )
    if not fresh:
        return []
    gain = Counter(_lines(file.added for file in files))
    gain.subtract(_lines(file.removed for file in files))
    return [seen for seen in fresh if gain[_line_of(seen)] > 0]


def still_seen(finding: Finding, later: Later, look: Look) -> bool:
    """Rewording it mends nothing: its function must have fewer of them, too."""
    scope, _, text = finding.subject.partition(" ")
    then = list(look(later.original(finding)))
    now = [seen for source in later.homes(finding, scope) for seen in look(source)]

    def kept(alike: Callable[[Sighting], bool]) -> bool:
        return sum(map(alike, now)) >= max(1, sum(map(alike, then)))

    return (
        any(seen.subject == finding.subject for seen in now)
        or kept(lambda seen: seen.subject.partition(" ")[2] == text)
        or kept(lambda seen: seen.scope == scope)
    )


def _lines(texts: Iterable[str]) -> Iterator[str]:
    return (line[:400] for text in texts for line in squeezed_lines(text))


def _line_of(seen: Sighting) -> str:
    start, end = seen.source.span_of(seen.line)
    return squeezed(seen.source.text[start : min(end, start + LONGEST_STATEMENT)].rstrip())[:400]
