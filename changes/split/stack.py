"""The result of a split."""

import re
from dataclasses import dataclass
from enum import StrEnum

CAVEAT = "Applied in order, the parts give exactly the change's tree. They are not proven to build alone."


@dataclass(frozen=True, slots=True)
class Limits:
    """A part stays under both."""

    files: int = 20
    added_lines: int = 1000

    def admit(self, files: int, added: int) -> bool:
        return files < self.files and added < self.added_lines


class Kind(StrEnum):
    """In the order in which a topic's parts come, where nothing else decides."""

    MERGED = "merged"
    RENAME = "rename"
    FORMAT = "format"
    CODE = "code"
    REPEATED = "repeated"
    GENERATED = "generated"
    DELETION = "deletion"
    ABSENT = "absent"

    @property
    def quick(self) -> bool:
        """To review."""
        return self not in (Kind.CODE, Kind.ABSENT)


@dataclass(frozen=True, slots=True)
class Replacement:
    old: str
    new: str
    line: int = 0
    """Where it stands in the old file, from 1. With 0, it is the file's path that is replaced."""


@dataclass(frozen=True, slots=True)
class Rule:
    """A replacement that is made in `files` files. `$1` is an argument, `$*` any further ones, `$$` a `$`."""

    old: str
    new: str
    files: int


@dataclass(frozen=True, slots=True)
class Departure:
    """Statements of one file as they were and as they become, with `lines` changed lines in all."""

    path: str
    lines: int
    replacements: tuple[Replacement, ...]


@dataclass(frozen=True, slots=True)
class Pattern:
    rules: tuple[Rule, ...]
    exceptions: tuple[Departure, ...]
    """All that the rules do not give."""
    definitions: tuple[Departure, ...] = ()
    """Where the part changes the definition of what the rules are about."""


@dataclass(frozen=True, slots=True)
class PartFile:
    path: str
    old_path: str
    status: str
    added: int
    deleted: int


@dataclass(frozen=True, slots=True)
class Part:
    title: str
    kind: Kind
    topic: int
    reason: str
    files: tuple[PartFile, ...]
    depends_on: tuple[int, ...]
    """Indices of earlier parts."""
    oversize_reason: str | None
    pattern: Pattern | None
    pull_request: int | None
    unmet: tuple[str, ...] = ()
    """Its broken dependencies: what it needs from later parts, in words."""

    @property
    def added(self) -> int:
        return sum(file.added for file in self.files)

    @property
    def deleted(self) -> int:
        return sum(file.deleted for file in self.files)


@dataclass(frozen=True, slots=True)
class Stack:
    base: str
    """The commit that the first part applies to."""
    head: str
    topics: tuple[str, ...]
    parts: tuple[Part, ...]

    @property
    def names(self) -> list[str]:
        """For each part, a name for its patch or branch. They sort in the order of the stack."""
        width = max(4, len(str(len(self.parts))))
        slugs = (re.sub("[^a-z0-9]+", "-", part.title.lower())[:48] for part in self.parts)
        return [f"{number:0{width}}-{slug.strip('-') or 'part'}" for number, slug in enumerate(slugs, 1)]
