"""That one piece must come before another, and why."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum

from changes.split.paths import Role, role
from changes.split.pieces import Piece
from opcheck.naming import is_test

MOST_OWNERS = 3
"""A name that more files define, such as a method that all override, is no one's."""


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
    BUILT = 8
    """What a new source defines is used only once a build file names that source."""
    ALTERED = 9
    """A call that is made anew follows the function's new signature."""
    REMOVED = 10
    """A name or a path goes only once it is no longer used."""
    CALLS = 11
    """The old calls of an altered function go no later than it does."""
    FOLLOWS = 12
    """What is written in the place of a removed name may count on the rest of its removal."""

    @property
    def waits_for_users(self) -> bool:
        return self in (Why.DROPS, Why.REMOVED, Why.CALLS)

    @property
    def binds(self) -> bool:
        """A step that breaks it is likely to fail, and not just to read badly."""
        return self not in (Why.TESTS, Why.REDEFINED)


_UNMET = {
    Why.CONTINUES: "{then} builds on its own lines in part {part}.",
    Why.INCLUDES: "{then} takes in {first}, which part {part} adds.",
    Why.DECLARED: "{then} uses {name}, which part {part} declares in {first}.",
    Why.DEFINED: "{then} uses {name}, which part {part} adds to {first}.",
    Why.TESTS: "{then} tests {first}, which part {part} changes.",
    Why.DROPS: "{then} is deleted, and {first} uses it until part {part}.",
    Why.FLAG: "{then} reads the flag {name}, which part {part} defines in {first}.",
    Why.REDEFINED: "{then} uses {name}, which part {part} changes in {first}.",
    Why.BUILT: "{then} uses {name}, whose source part {part} adds to {first}.",
    Why.ALTERED: "{then} calls {name}, whose parameters part {part} changes in {first}.",
    Why.REMOVED: "{then} takes away {name}, which {first} has until part {part}.",
    Why.CALLS: "{then} changes the parameters of {name}, and {first} follows only in part {part}.",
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


def unmet(needs: Iterable[Need], home: Mapping[Piece, int]) -> list[str]:
    """Those that the order of the parts breaks, in words: the firmest for each later part."""
    broken: dict[int, str] = {}
    for need in needs:
        later = home[need.first]
        if later > home[need.then] and later not in broken and need.why != Why.FOLLOWS:
            broken[later] = need.unmet(later + 1)
    return list(broken.values())


def can_use(user: Piece, owner: Piece) -> bool:
    if owner is user or (is_test(owner.path) and not is_test(user.path)):
        return False
    if role(owner.path) == Role.PYTHON:
        return role(user.path) == Role.PYTHON
    return role(owner.path) == Role.HEADER or role(user.path) == Role.SOURCE
