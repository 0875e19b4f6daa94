"""What is known of a change's kin, as plain values."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any


class Relation(StrEnum):
    """What this change is to the other."""

    BACKPORT_OF = "backport_of"
    REVERTS = "reverts"
    RELANDS = "relands"
    BACKPORTED_BY = "backported_by"
    REVERTED_BY = "reverted_by"
    RELANDED_BY = "relanded_by"


class Evidence(StrEnum):
    """Strongest first."""

    TRAILER = "trailer"
    PATCH = "patch"
    MESSAGE = "message"


@dataclass(frozen=True, slots=True)
class Relative:
    """Of a pull request that is on no watched branch, only the number may be known."""

    pull_request: int | None
    commit: str = ""
    title: str = ""
    branches: tuple[str, ...] = ()
    """Those that it has landed on."""

    @property
    def name(self) -> str:
        return f"#{self.pull_request}" if self.pull_request else self.commit[:10]


@dataclass(frozen=True, slots=True)
class Link:
    relation: Relation
    other: Relative
    evidence: Evidence


@dataclass(frozen=True, slots=True)
class Holding:
    """A release branch that the change has reached."""

    branch: str
    through: Relative | None = None
    """The backport that brought it, unless the branch has the change itself."""
    reverted: bool = False


@dataclass(frozen=True, slots=True)
class Hazard:
    """The change backports `original`, which went wrong, to a branch that lacks the remedy."""

    original: Relative
    fixes: tuple[Relative, ...] = ()
    """The changes that mended it and are missing. Empty where nothing has mended it yet."""
    cases: tuple[str, ...] = ()
    """The ids of the cases that would stay broken."""
    reverted: bool = False
    """The remedy was to revert it."""


@dataclass(frozen=True)
class Lineage:
    links: tuple[Link, ...] = ()
    releases: tuple[Holding, ...] = ()
    hazards: tuple[Hazard, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.links or self.releases or self.hazards)

    def related(self, relation: Relation) -> list[Relative]:
        return [link.other for link in self.links if link.relation == relation]

    def as_json(self) -> dict[str, Any]:
        return {
            "links": [
                {"relation": link.relation, **asdict(link.other), "evidence": link.evidence}
                for link in self.links
            ],
            "releases": [asdict(each) for each in self.releases],
            "hazards": [asdict(each) for each in self.hazards],
        }
