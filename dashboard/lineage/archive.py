"""A repository's stored changes, as the tracing reads them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import Any, TypeVar

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Substr

from changes.lineage.branches import trunk_of
from changes.lineage.entries import SHORTEST_SHA, UNLANDED, By, Entry, Key, Kinship, Piece, Size
from changes.lineage.lineages import Evidence, Relation
from dashboard.lineage.models import Descent
from dashboard.models import Change, Diff, Placement, Repository

T = TypeVar("T")

_BATCH = 10_000  # under SQLite's limit on a statement's parameters
_STARTS_BATCH = 200  # and on the depth of an expression
_SPREAD = 1 << 20


class StoredArchive:
    """It remembers what it has read, so keep one for a job and no longer."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.branches = {branch.pk: branch for branch in repository.branches.exclude(tip="")}
        self.trunk = trunk_of({branch.name: branch.length for branch in self.branches.values()})
        self._entries: dict[int, Entry] = {}

    @property
    def tips(self) -> dict[str, str]:
        return {branch.name: branch.tip for branch in self.branches.values()}

    def search(self, keys: Collection[Key]) -> list[Entry]:
        values = defaultdict(list)
        for by, value in keys:
            values[by].append(value)
        ids = {
            pk
            for by, wanted in values.items()
            for batch in batches(wanted, _STARTS_BATCH if by is By.TITLE_START else _BATCH)
            for pk in self._matching(by, batch).values_list("pk", flat=True)
        }
        return [entry for entry in self.entries(ids).values() if entry.landed_on]

    def paths(self, entries: Collection[Entry]) -> dict[Entry, list[str]]:
        by_id = {entry.id: entry for entry in entries}
        return {
            by_id[pk]: [path for file in files for path in (file["path"], file.get("old_path")) if path]
            for batch in batches(list(by_id))
            for pk, files in Diff.objects.filter(pk__in=batch).values_list("pk", "files")
        }

    def entries(self, ids: Collection[int]) -> dict[int, Entry]:
        for batch in batches(sorted(set(ids).difference(self._entries))):
            self._entries |= self._read(batch)
        return {pk: self._entries[pk] for pk in sorted(ids) if pk in self._entries}

    def kinships(self, rows: Iterable[Descent]) -> list[Kinship]:
        """Less those whose origin a rewrite has since taken off its branch."""
        rows = list(rows)
        entries = self.entries({pk for row in rows for pk in (row.change_id, row.origin_id) if pk})
        origins = (
            entries[row.origin_id] if row.origin_id else Entry.stranger(row.number, row.sha) for row in rows
        )
        return [
            Kinship(entries[row.change_id], Relation(row.relation), origin, Evidence(row.evidence))
            for row, origin in zip(rows, origins, strict=True)
            if origin.landed_on or not row.origin_id
        ]

    def _matching(self, by: By, values: Sequence[Any]) -> QuerySet[Change]:
        changes = self.repository.changes.all()
        match by:
            case By.NUMBER:
                pulls = self.repository.pull_requests.filter(number__in=values)
                return Change.objects.filter(pull_request__in=pulls)
            case By.SHA:
                commits = self.repository.commits.alias(start=Substr("sha", 1, SHORTEST_SHA))
                commits = commits.filter(start__in=[sha[:SHORTEST_SHA] for sha in values])
                return Change.objects.filter(commits__in=commits)
            case By.AUTHORED_AT:
                return Change.objects.filter(
                    commits__in=self.repository.commits.filter(authored_at__in=values)
                )
            case By.TITLE:
                return changes.filter(title__in=[title for title in values if "\0" not in title])
            case By.TITLE_START:
                return changes.filter(reduce(or_, (Q(title__startswith=start) for start in values)))
            case By.SIZE:
                lines = (F("added") * _SPREAD + F("deleted")) * _SPREAD + F("file_count")
                wanted = [(each.added * _SPREAD + each.deleted) * _SPREAD + each.files for each in values]
                return changes.filter(added__lt=_SPREAD).alias(size=lines).filter(size__in=wanted)

    def _read(self, ids: Sequence[int]) -> Iterator[tuple[int, Entry]]:
        places: dict[int, dict[str, int]] = defaultdict(dict)
        placed = Placement.objects.filter(change__in=ids).values_list("change", "branch", "position")
        for pk, branch, position in placed:
            if branch in self.branches:
                places[pk][self.branches[branch].name] = position
        pieces = defaultdict(list)
        brought = Change.commits.through.objects.filter(change__in=ids).order_by("pk")
        fields = (f"commit__{name}" for name in ("sha", "parents", "authored_at", "subject", "body"))
        for pk, sha, parents, *rest in brought.values_list("change", *fields):
            pieces[pk].append(Piece(sha, parents[0] if len(parents) == 1 else "", *rest))
        rows = Change.objects.filter(pk__in=ids).values_list(
            "pk", "head__sha", "base", "title", "head__committed_at", "file_count", "added", "deleted",
            "pull_request__number", "pull_request__title", "pull_request__body", "pull_request__base_branch",
        )  # fmt: skip
        for pk, sha, base, title, time, files, added, deleted, number, pull_title, body, meant_for in rows:
            own = places.get(pk) or self._proposed_for(meant_for if meant_for in self.tips else None, base)
            title = title if pk in places else pull_title or title
            size = None if files is None else Size(files, added, deleted)
            on_trunk = self.trunk in own
            yield pk, Entry(pk, sha, base, number, title, time, own, on_trunk, pieces[pk], body or "", size)

    def _proposed_for(self, branch: str | None, base: str) -> dict[str, int]:
        if not branch:  # a commit that CI built, or one whose base is a stack's
            holding = Placement.objects.filter(branch__in=self.branches, change__head__sha=base)
            names = set(holding.values_list("branch__name", flat=True))
            branch = min(names) if names and self.trunk not in names else self.trunk
        return {branch: UNLANDED}


def batches(items: Sequence[T], size: int = _BATCH) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
