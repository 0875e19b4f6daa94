"""The order that follows from names that are added, removed, moved or given other parameters."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from changes.split.dependencies import MOST_OWNERS, Need, Why, can_use
from changes.split.interfaces import interface_of
from changes.split.names import Vocabulary
from changes.split.paths import Role, role, stem
from changes.split.pieces import Piece
from opcheck.naming import is_test

Owners = Mapping[str, Sequence[Piece]]


def interface_needs(pieces: Sequence[Piece], vocabulary: Vocabulary) -> Iterator[Need]:
    """A rename or a new signature gives needs both ways, so the definition and its users share a part."""
    added, removed, altered = (defaultdict[str, list[Piece]](list) for _ in range(3))
    for piece in pieces:
        for owners, names in zip((added, removed, altered), interface_of(piece), strict=True):
            for name in names:
                owners[name].append(piece)
    moved = added.keys() & removed.keys()

    for user in pieces:
        changed = user.facts.changed | (user.facts.imports & moved)
        # In C++, only an include changes where a name moves.
        reincluded = {
            name
            for name in user.facts.content & moved
            if any(stem(each.path) in user.uses for each in added[name])
        }
        for name, owner in _owners(user, user.uses & changed, added, vocabulary):
            if user not in added[name]:
                yield Need(owner, user, Why.DEFINED, name)
        for name, owner in _owners(user, (user.used & changed) | reincluded, removed, vocabulary):
            yield from _removal(user, owner, name)
        for name, owner in _owners(user, user.uses, altered, vocabulary):
            yield Need(owner, user, Why.ALTERED, name)
        for name, owner in _owners(user, user.used, altered, vocabulary):
            yield Need(user, owner, Why.CALLS, name)

    # A linker wants one definition of a function that moves between sources: not none, and not two.
    # A common name is taken for one function only within a topic, or if its declaration moves too.
    for name in sorted(moved):
        match [[each for each in side[name] if role(each.path) == Role.SOURCE] for side in (added, removed)]:
            case [new], [old] if vocabulary.is_rare(name) or new.topic == old.topic or added[name][1:]:
                yield from (Need(new, old, Why.DEFINED, name), Need(old, new, Why.FOLLOWS, name))


def _removal(user: Piece, owner: Piece, name: str) -> Iterator[Need]:
    if {user.facts.status, owner.facts.status} != {"D"}:
        yield Need(user, owner, Why.REMOVED, name)
    if user.added:
        yield Need(owner, user, Why.FOLLOWS, name)
        if is_test(user.path) and not is_test(owner.path):
            yield Need(owner, user, Why.TESTS, owner.path)


def _owners(
    user: Piece, names: frozenset[str], owners: Owners, vocabulary: Vocabulary
) -> Iterator[tuple[str, Piece]]:
    """The pieces that these names in `user` likely refer to."""
    for name in sorted(names & owners.keys()):
        if len(owners[name]) <= MOST_OWNERS and not name.startswith("__"):
            declared = any(role(each.path) == Role.HEADER for each in owners[name])
            for owner in owners[name]:
                if _sees(user, owner, name, vocabulary.is_rare(name), declared):
                    yield name, owner


def _sees(user: Piece, owner: Piece, name: str, rare: bool, declared: bool) -> bool:
    if owner.edit is user.edit:
        return owner is not user
    if not can_use(user, owner):
        return False
    likely = rare or user.topic == owner.topic
    imports = user.facts.imports | user.used
    linked = stem(owner.path) in imports or stem(owner.facts.old_path) in imports
    if role(owner.path) != Role.PYTHON:
        return declared and role(user.path) in (Role.HEADER, Role.SOURCE) and (linked or likely)
    if linked or (likely and name in user.facts.imports):
        return True
    # An attribute or a keyword argument needs no import.
    lines = user.edit.added_by(user.hunks) + user.edit.removed_by(user.hunks)
    return (
        likely
        and (rare or user.top_folder == owner.top_folder)
        and any(form.encode() in lines for form in (f".{name}", f"{name}="))
    )
