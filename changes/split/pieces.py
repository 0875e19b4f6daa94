"""What parts are made of: a file's edit, or some of its hunks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from changes.hunks import Hunk
from changes.split.edits import Edit
from changes.split.facts import Facts
from changes.split.names import identifiers
from changes.split.stack import Kind, Limits
from changes.split.syntax import Definition


@dataclass(frozen=True, eq=False)
class Piece:
    edit: Edit
    facts: Facts
    hunks: tuple[Hunk, ...]
    topic: int
    kind: Kind

    @property
    def path(self) -> str:
        return self.facts.path

    @property
    def top_folder(self) -> str:
        return self.path.partition("/")[0] if "/" in self.path else ""

    @property
    def whole(self) -> bool:
        return self.hunks == self.edit.hunks

    @cached_property
    def added(self) -> int:
        return self.facts.added if self.whole else sum(hunk.added for hunk in self.hunks)

    @cached_property
    def deleted(self) -> int:
        return self.facts.deleted if self.whole else sum(hunk.deleted for hunk in self.hunks)

    @cached_property
    def uses(self) -> frozenset[str]:
        """The identifiers on its added lines."""
        return frozenset(identifiers(self.edit.added_by(self.hunks)))

    @cached_property
    def used(self) -> frozenset[str]:
        """Those on its removed lines."""
        return frozenset(identifiers(self.edit.removed_by(self.hunks)))

    @cached_property
    def defined(self) -> Sequence[Definition]:
        if self.whole:
            return self.facts.defined
        lines = {line for hunk in self.hunks for line in range(hunk.new_start, hunk.new_stop)}
        return [each for each in self.facts.defined if each.line in lines]

    @property
    def introduced(self) -> Sequence[Definition]:
        """The definitions of names that the file did not have."""
        return [each for each in self.defined if each.name in self.facts.fresh]


def file_count(pieces: Collection[Piece]) -> int:
    """As a patch counts them: a file that becomes a link is deleted, then made."""
    return sum(1 + (edit.file.status == "T") for edit in {piece.edit for piece in pieces})


def fit(pieces: Collection[Piece], limits: Limits) -> bool:
    return limits.admit(file_count(pieces), sum(piece.added for piece in pieces))
