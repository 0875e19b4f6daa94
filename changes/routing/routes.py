"""A change's labels, the runs that it calls for, and its possible reviewers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from changes.commits import read_commits
from changes.diffs import read_diff
from changes.git import Git
from changes.history import own_commits
from changes.routing.areas import areas_of
from changes.routing.backends import backends_in
from changes.routing.edits import Edit, read_edits
from changes.routing.labels import Kind, Label, size_of
from changes.routing.people import Identity, aliases
from changes.routing.reviewers import Reviewer, Roster
from changes.routing.subjects import dtypes_of, ops_of


class MovedCell(NamedTuple):
    """A kernel gained or lost this dtype on these devices."""

    dtype: str
    devices: Sequence[str]


@dataclass(frozen=True)
class Context:
    """What git alone does not tell. Routing works with any of it left out."""

    title: str = ""
    author: str = ""
    """A login. The commits' authors and co-authors are never suggested either."""
    touched_ops: Collection[str] = ()
    known_ops: Collection[str] = ()
    """Looked for in the names of edited kernels, where no op is `touched`."""
    cells: Sequence[MovedCell] = ()
    parts: Sequence[Collection[str]] = ()
    """The paths of each part of a split."""
    areas: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """CODEOWNERS patterns by area. Other paths get an area from their folders."""


@dataclass(frozen=True)
class Routing:
    labels: tuple[Label, ...] = ()
    reviewers: tuple[Reviewer, ...] = ()
    part_reviewers: tuple[tuple[Reviewer, ...], ...] = ()
    owners_problem: str = ""
    """Why CODEOWNERS could not be read."""

    @property
    def runs(self) -> list[str]:
        """The backends that it should be run on, as a run on a CPU never reaches their code."""
        return [each for each in self.values(Kind.BACKEND) if each not in ("cpu", "onednn")]

    def values(self, kind: Kind) -> list[str]:
        return [label.value for label in self.labels if label.kind == kind]

    def as_json(self) -> dict[str, Any]:
        return {
            "labels": [label.name for label in self.labels],
            "runs": self.runs,
            "reviewers": [asdict(each) for each in self.reviewers],
            "part_reviewers": [[asdict(each) for each in part] for part in self.part_reviewers],
            "owners_problem": self.owners_problem,
        }


@dataclass(frozen=True)
class Survey:
    """All that routing reads from git."""

    edits: Sequence[Edit]
    paths: Collection[str]
    roster: Roster | None
    authors: frozenset[str]

    def route(self, context: Context) -> Routing:
        labels = labels_of(self.edits, context)
        if self.roster is None:
            return Routing(labels)
        whole, *parts = self.roster.suggest(
            [self.paths, *context.parts], self.authors | aliases([context.author])
        )
        return Routing(labels, whole, tuple(parts), self.roster.owners.problem)


def route(git: Git, base: str, head: str, context: Context, cache: Path | None = None) -> Routing:
    """`base` is the commit that `head` is compared with, or empty. `cache` is a folder for an index."""
    return survey(git, base, head, cache).route(context)


def survey(git: Git, base: str, head: str, cache: Path | None) -> Survey:
    files = read_diff(git, base, head)
    edits = read_edits(git, base, head, files)
    # Both ends of a rename have owners and a past.
    paths = {path for file in files for path in (file.path, file.old_path) if path}
    if not (base and files):
        return Survey(edits, paths, None, frozenset())
    return Survey(edits, paths, Roster.read(git, base, cache), _authors(git, base, head))


def labels_of(edits: Sequence[Edit], context: Context) -> tuple[Label, ...]:
    values: dict[Kind, Iterable[str]] = {
        Kind.SIZE: [size_of(sum(edit.size for edit in edits))] if edits else [],
        Kind.AREA: areas_of({edit.path: edit.size for edit in edits}, context.areas),
        # A GPU kernel that both builds gain is no work on ROCm.
        Kind.BACKEND: sorted(
            backends_in(edits, context.title) | {min(cell.devices) for cell in context.cells if cell.devices}
        ),
        Kind.OP: ops_of(context.touched_ops, edits, context.known_ops, context.title),
        Kind.DTYPE: dtypes_of({cell.dtype for cell in context.cells}, context.title),
    }
    return tuple(Label(kind, value) for kind, each in values.items() for value in each)


def _authors(git: Git, base: str, head: str) -> frozenset[str]:
    commits = own_commits(head, read_commits(git, head, exclude=[base])).values()
    people = {person for commit in commits for person in (commit.author, *commit.co_authors)}
    return frozenset[str]().union(*(Identity.of(person).aliases for person in people))
