"""Which pieces must come before which."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import commonprefix

from changes.git import text
from changes.split.dependencies import MOST_OWNERS, Need, Why, can_use
from changes.split.interface_needs import interface_needs
from changes.split.interfaces import imported_names
from changes.split.names import Vocabulary
from changes.split.paths import Role, role, stem, subject
from changes.split.pieces import Piece
from changes.split.stack import Kind
from opcheck.naming import is_test

__all__ = ["Need", "Why", "find_needs"]

_DEFINING_MACRO = re.compile(rb"^\w*DEFINE_\w+\(\s*(\w+),", re.MULTILINE)


def find_needs(pieces: Sequence[Piece], vocabulary: Vocabulary) -> list[Need]:
    """The firmest first."""
    needs = [*_continuations(pieces), *_symbols(pieces, vocabulary), *_files(pieces), *_tests(pieces)]
    needs += [*_signatures(pieces, vocabulary), *_macro_definitions(pieces)]
    needs += [*interface_needs(pieces, vocabulary), *_old_paths(pieces), *_within_files(pieces)]
    needs += _built(needs)
    return sorted(needs, key=lambda need: need.why)


def _continuations(pieces: Sequence[Piece]) -> Iterator[Need]:
    latest: dict[tuple[str, int], Piece] = {}
    for piece in pieces:
        if before := latest.get((piece.path, piece.topic)):
            yield Need(before, piece, Why.CONTINUES, piece.path)
        latest[piece.path, piece.topic] = piece


def _within_files(pieces: Sequence[Piece]) -> Iterator[Need]:
    """An import comes before the first use of its name, and goes after the last."""
    by_file = defaultdict(list)
    for piece in pieces:
        by_file[piece.edit].append(piece)
    for shares in (each for each in by_file.values() if len(each) > 1):
        for piece in shares:
            new = imported_names(piece.edit.added_by(piece.hunks)) & piece.facts.fresh
            old = imported_names(piece.edit.removed_by(piece.hunks)) & piece.facts.gone
            for other in (each for each in shares if each is not piece):
                yield from (Need(piece, other, Why.DEFINED, name) for name in sorted(new & other.uses))
                yield from (Need(other, piece, Why.REMOVED, name) for name in sorted(old & other.used))


def _symbols(pieces: Sequence[Piece], vocabulary: Vocabulary) -> Iterator[Need]:
    owners: dict[str, list[Piece]] = defaultdict(list)
    for piece in pieces:
        for name in dict.fromkeys(each.name for each in piece.introduced if vocabulary.is_rare(each.name)):
            owners[name].append(piece)
    for piece in pieces:
        for name in sorted(piece.uses & piece.facts.fresh & owners.keys()):
            if len(owners[name]) > MOST_OWNERS:
                continue
            # A source file's names reach others through a header. Without one they are its own.
            is_public = any(role(owner.path) != Role.SOURCE for owner in owners[name])
            for owner in (
                owners[name] if is_public else [each for each in owners[name] if each.edit is piece.edit]
            ):
                declares = role(owner.path) == Role.HEADER and role(piece.path) != Role.HEADER
                if can_use(piece, owner) and (declares or piece not in owners[name]):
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
            if len(owners[name]) <= MOST_OWNERS and piece not in owners[name]:
                yield from (
                    Need(each, piece, Why.REDEFINED, name) for each in owners[name] if can_use(piece, each)
                )


def _old_paths(pieces: Sequence[Piece]) -> Iterator[Need]:
    """A file that moves is no longer found by those that import, include or build it."""
    moved = defaultdict(list)
    for piece in pieces:
        if piece.facts.status == "R":
            moved[stem(piece.facts.old_path)].append(piece)
    for piece in pieces:
        for name in sorted(piece.used & moved.keys()):
            found = [
                each for each in moved[name] if role(piece.path) == Role.BUILD or _importable(each, piece)
            ]
            if role(piece.path) == Role.BUILD or name in piece.facts.imports | piece.facts.gone:
                yield from (Need(piece, each, Why.REMOVED, name) for each in _nearest(piece, found))


def _built(needs: Sequence[Need]) -> list[Need]:
    builders = defaultdict(list)
    for need in needs:
        if (need.why, role(need.first.path), role(need.then.path)) == (Why.INCLUDES, Role.SOURCE, Role.BUILD):
            builders[need.first].append(need.then)
    return [
        Need(builder, need.then, Why.BUILT, need.name)
        for need in needs
        if need.why == Why.DEFINED and need.then.edit is not need.first.edit
        for builder in builders.get(need.first, ())
    ]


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


def _files(pieces: Sequence[Piece]) -> Iterator[Need]:
    """A file is made before it is included, imported or built, and is deleted after it no longer is."""
    made, deleted = defaultdict(list), defaultdict(list)
    for piece in pieces:
        if piece.facts.status in "AR" and role(piece.path) != Role.BUILD:
            made[stem(piece.path)].append(piece)
        elif piece.facts.status == "D":
            deleted[stem(piece.path)].append(piece)
    for piece in pieces:
        if piece.facts.status == "D":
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
    return sorted(others, key=lambda each: -len(commonprefix([each.path, piece.path])))[: 2 * MOST_OWNERS]
