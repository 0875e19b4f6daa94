"""The pieces of files that a change edits, and the ops that use those."""

from collections.abc import Callable, Collection, Hashable, Iterable
from itertools import islice
from typing import TypeVar

T = TypeVar("T", bound=Hashable)

MOST_NAMED = 20
"""Code that more ops than this depend on is shared: a list of them all would say nothing."""
_MOST_FOLLOWED = 200


def moved(sides: Iterable[tuple[Collection[T], Collection[T]]]) -> set[T]:
    """The pieces that left one file and came to another as they were. `sides` are each file's old and new."""
    gone: set[T] = set()
    came: set[T] = set()
    for old, new in sides:
        gone.update(set(old).difference(new))
        came.update(set(new).difference(old))
    return gone & came


def ops_using(piece: T, owner: Callable[[T], str | None], users: Callable[[T], Iterable[T]]) -> set[str]:
    """The ops that own `piece`, or a piece that uses it at any remove. Empty if its users are too many."""
    ops: set[str] = set()
    seen, pending = {piece}, [piece]
    while pending:
        if op := owner(each := pending.pop()):
            ops.add(op)
        more = set(islice(users(each), _MOST_FOLLOWED + 1)) - seen
        seen |= more
        pending += more
        if len(ops) > MOST_NAMED or len(seen) > _MOST_FOLLOWED:
            return set()
    return ops
