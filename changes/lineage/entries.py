"""Changes as the tracing sees them, and the archive in which it looks them up."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from changes.diffs import Step
from changes.lineage.lineages import Evidence, Relation, Relative

SHORTEST_SHA = 7
UNLANDED = 1 << 62
"""The position of a change that is only proposed for a branch: after all that has landed."""


class Size(NamedTuple):
    files: int
    added: int
    deleted: int

    @property
    def inverse(self) -> "Size":
        return Size(self.files, self.deleted, self.added)


class Piece(NamedTuple):
    """One of a change's commits."""

    sha: str
    parent: str
    """Empty for a merge."""
    authored_at: datetime
    subject: str
    body: str


@dataclass(frozen=True, slots=True)
class Entry:
    id: int | str
    commit: str = field(compare=False)
    base: str = field(compare=False)
    number: int | None = field(compare=False)
    title: str = field(compare=False)
    time: datetime = field(compare=False)
    places: Mapping[str, int] = field(compare=False)
    """Its position on each branch."""
    on_trunk: bool = field(compare=False)
    pieces: Sequence[Piece] = field(compare=False, default=())
    description: str = field(compare=False, default="")
    size: Size | None = field(compare=False, default=None)

    @classmethod
    def stranger(cls, number: int | None, commit: str = "") -> "Entry":
        """One that is only known by name."""
        return cls(f"#{number} {commit}", commit, "", number, "", datetime.fromtimestamp(0, UTC), {}, False)

    @property
    def step(self) -> Step:
        return self.commit, self.base

    @property
    def landed_on(self) -> tuple[str, ...]:
        return tuple(sorted(name for name, position in self.places.items() if position != UNLANDED))

    @property
    def relative(self) -> Relative:
        return Relative(self.number, self.commit, self.title, self.landed_on)

    def follows(self, other: "Entry") -> bool:
        return any(other.places.get(name, UNLANDED) < position for name, position in self.places.items())

    def is_apart_from(self, other: "Entry") -> bool:
        return self.places.keys().isdisjoint(other.places)


class Kinship(NamedTuple):
    """`change` backports, reverts or relands `origin`."""

    change: Entry
    relation: Relation
    origin: Entry
    evidence: Evidence


class By(Enum):
    NUMBER = auto()
    SHA = auto()
    """Of any of its commits, in full or shortened."""
    TITLE = auto()
    TITLE_START = auto()
    SIZE = auto()
    AUTHORED_AT = auto()
    """Of any of its commits. A cherry-pick keeps it."""


class Key(NamedTuple):
    by: By
    value: Any


class Archive(Protocol):
    """The changes that have landed."""

    def search(self, keys: Collection[Key]) -> Iterable[Entry]:
        """All that one of `keys` finds. Others may come with them."""

    def paths(self, entries: Collection[Entry]) -> Mapping[Entry, Collection[str]]:
        """The files of each, where they are known."""


class Index:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._entries = list(dict.fromkeys(entries))
        self._by_key: dict[Key, list[Entry]] = defaultdict(list)
        for entry in self._entries:
            for key in set(_keys(entry)):
                self._by_key[key].append(entry)

    def find(self, key: Key) -> list[Entry]:
        if key.by is By.TITLE_START:
            return [entry for entry in self._entries if entry.title.startswith(key.value)]
        if key.by is By.SHA:
            near = self._by_key.get(Key(By.SHA, key.value[:SHORTEST_SHA]), [])
            return [entry for entry in near if any(each.sha.startswith(key.value) for each in entry.pieces)]
        return self._by_key.get(key, [])


def _keys(entry: Entry) -> Iterator[Key]:
    yield from (Key(By.NUMBER, entry.number), Key(By.TITLE, entry.title), Key(By.SIZE, entry.size))
    for piece in entry.pieces:
        yield from (Key(By.SHA, piece.sha[:SHORTEST_SHA]), Key(By.AUTHORED_AT, piece.authored_at))
