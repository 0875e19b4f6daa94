"""Which pieces must come before which."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from posixpath import commonprefix

from changes.git import text
from changes.split.names import Vocabulary
from changes.split.paths import Role, role, stem, subject
from changes.split.pieces import Piece
from changes.split.stack import Kind
from opcheck.naming import is_test

_DEFINING_MACRO = re.compile(rb"^\w*DEFINE_\w+\(\s*(\w+),", re.MULTILINE)
_MOST_OWNERS = 3  # a name that more files define, such as a method that all override, is no one's


class Why(IntEnum):
    """Where needs form a cycle, the last kinds give way."""

    CONTINUES = 0
    INCLUDES = 1
    DECLARED = 2
    DEFINED = 3
    TESTS = 4
    DROPS = 5
    FLAG = 6
    REDEFINED = 7


_UNMET = {
    Why.CONTINUES: "{then} builds on its own lines in part {part}.",
    Why.INCLUDES: "{then} takes in {first}, which part {part} adds.",
    Why.DECLARED: "{then} uses {name}, which part {part} declares in {first}.",
    Why.DEFINED: "{then} uses {name}, which part {part} adds to {first}.",
    Why.TESTS: "{then} tests {first}, which part {part} changes.",
    Why.DROPS: "{then} is deleted, and {first} uses it until part {part}.",
    Why.FLAG: "{then} reads the flag {name}, which part {part} defines in {first}.",
    Why.REDEFINED: "{then} uses {name}, which part {part} changes in {first}.",
}


@dataclass(frozen=True, slots=True)
class Need:
    first: Piece
    then: Piece
    why: Why
    name: str

    def unmet(self, part: int) -> str:
        """In words, where `first` is in that later part."""
        return _UNMET[self.why].format(first=self.first.path, then=self.then.path, name=self.name, part=part)


def find_needs(pieces: Sequence[Piece], vocabulary: Vocabulary) -> list[Need]:
    """The firmest first."""
    needs = [*_continuations(pieces), *_symbols(pieces, vocabulary), *_files(pieces), *_tests(pieces)]
    needs += [*_signatures(pieces, vocabulary), *_macro_definitions(pieces)]
    return sorted(needs, key=lambda need: need.why)


def unmet(needs: Iterable[Need], home: Mapping[Piece, int]) -> list[str]:
    """Those that the order of the parts breaks, in words: the firmest for each later part."""
    broken: dict[int, str] = {}
    for need in needs:
        if (later := home[need.first]) > home[need.then] and later not in broken:
            broken[later] = need.unmet(later + 1)
    return list(broken.values())


def _continuations(pieces: Sequence[Piece]) -> Iterator[Need]:
    latest: dict[tuple[str, int], Piece] = {}
    for piece in pieces:
        if before := latest.get((piece.path, piece.topic)):
            yield Need(before, piece, Why.CONTINUES, piece.path)
        latest[piece.path, piece.topic] = piece


def _symbols(pieces: Sequence[Piece], vocabulary: Vocabulary) -> Iterator[Need]:
    owners: dict[str, list[Piece]] = defaultdict(list)
    for piece in pieces:
        for name in dict.fromkeys(each.name for each in piece.introduced if vocabulary.is_rare(each.name)):
            owners[name].append(piece)
    for piece in pieces:
        for name in sorted(piece.uses & piece.facts.fresh & owners.keys()):
            if len(owners[name]) > _MOST_OWNERS:
                continue
            # A source file's names reach others through a header. Without one they are its own.
            is_public = any(role(owner.path) != Role.SOURCE for owner in owners[name])
            for owner in (
                owners[name] if is_public else [each for each in owners[name] if each.edit is piece.edit]
            ):
                declares = role(owner.path) == Role.HEADER and role(piece.path) != Role.HEADER
                if _can_use(piece, owner) and (declares or piece not in owners[name]):
                    yield Need(owner, piece, Why.DECLARED if declares else Why.DEFINED, name)


def _signatures(pieces: Sequence[Piece], vocabulary: Vocabulary) -> Iterator[Need]:
    """A name that was there before, whose declaration changes along with the lines that use it."""
    owners = defaultdict(list)
    for piece in pieces:
        if piece.kind == Kind.CODE and role(piece.path) != Role.SOURCE:
            for name in {each.name for each in piece.defined if not each.depth} - piece.facts.fresh:
                owners[name].append(piece)
    for piece in pieces:
        for name in sorted(filter(vocabulary.is_rare, piece.uses & owners.keys())):
            if len(owners[name]) <= _MOST_OWNERS and piece not in owners[name]:
                yield from (
                    Need(each, piece, Why.REDEFINED, name) for each in owners[name] if _can_use(piece, each)
                )


def _macro_definitions(pieces: Sequence[Piece]) -> Iterator[Need]:
    """A flag's `DEFINE_bool(name, …)`, which a parser takes for a call."""
    owners = {
        text(name): piece
        for piece in pieces
        if role(piece.path) == Role.SOURCE
        for name in _DEFINING_MACRO.findall(piece.edit.added_by(piece.hunks))
        if text(name) in piece.facts.fresh
    }
    for piece in pieces:
        for name in sorted({each.removeprefix("FLAGS_") for each in piece.uses} & owners.keys()):
            if owners[name] is not piece:
                yield Need(owners[name], piece, Why.FLAG, name)


def _can_use(user: Piece, owner: Piece) -> bool:
    if owner is user or (is_test(owner.path) and not is_test(user.path)):
        return False
    if role(owner.path) == Role.PYTHON:
        return role(user.path) == Role.PYTHON
    return role(owner.path) == Role.HEADER or role(user.path) == Role.SOURCE


def _files(pieces: Sequence[Piece]) -> Iterator[Need]:
    """A file is made before it is included, imported or built, and is deleted after it no longer is."""
    made, deleted = defaultdict(list), defaultdict(list)
    for piece in pieces:
        if piece.facts.status in "AR" and role(piece.path) != Role.BUILD:
            made[stem(piece.path)].append(piece)
        elif piece.kind == Kind.DELETION:
            deleted[stem(piece.path)].append(piece)
    for piece in pieces:
        if piece.kind == Kind.DELETION:
            continue
        builds = role(piece.path) == Role.BUILD
        for name in sorted((piece.uses if builds else piece.uses & piece.facts.imports) & made.keys()):
            for other in _nearest(piece, [each for each in made[name] if builds or _importable(each, piece)]):
                yield Need(other, piece, Why.INCLUDES, name)
        for name in sorted(piece.facts.gone & deleted.keys()):
            for other in _nearest(piece, deleted[name]):
                yield Need(piece, other, Why.DROPS, name)


def _importable(file: Piece, by: Piece) -> bool:
    return role(file.path) == (Role.PYTHON if role(by.path) == Role.PYTHON else Role.HEADER)


def _tests(pieces: Sequence[Piece]) -> Iterator[Need]:
    tested = defaultdict(list)
    for piece in pieces:
        if piece.kind == Kind.CODE and not is_test(piece.path):
            tested[piece.topic, subject(piece.path)].append(piece)
    for piece in pieces:
        if piece.kind == Kind.CODE and is_test(piece.path):
            for other in _nearest(piece, tested[piece.topic, subject(piece.path)]):
                yield Need(other, piece, Why.TESTS, other.path)


def _nearest(piece: Piece, namesakes: Sequence[Piece]) -> list[Piece]:
    others = (each for each in namesakes if each.edit is not piece.edit)
    return sorted(others, key=lambda each: -len(commonprefix([each.path, piece.path])))[: 2 * _MOST_OWNERS]
