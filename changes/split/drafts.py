"""A part before it is a commit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from changes.commits import Commit
from changes.split.dependencies import Need
from changes.split.pieces import Piece
from changes.split.stack import Kind, Pattern

Entry = tuple[str, str | bytes]
"""A mode, and an object's name or a new blob's content."""


@dataclass(frozen=True, eq=False)
class Topic:
    title: str


@dataclass(frozen=True, eq=False)
class Draft:
    title: str
    kind: Kind
    topic: Topic
    reason: str
    excuse: str
    """Why it is not cut further, should it be over the limit."""
    entries: Mapping[bytes, Entry | None]
    """What becomes of each path; None deletes it."""
    needs: Sequence["Draft"] = ()
    tree: str | None = None
    """The whole result, where it is known. Unlike `entries`, it may name blobs that the clone lacks."""
    pattern: Pattern | None = None
    pull_request: int | None = None
    origin: Commit | None = None
    """The commit whose author it keeps."""
    pieces: Sequence[Piece] = ()
    wants: Sequence[Need] = ()
    """What its pieces need, whether that comes before it or not."""
