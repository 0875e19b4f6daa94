"""Naming a change in a list."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse

from changes.history import Kind
from dashboard.models import Branch, Change, Placement, Repository
from dashboard.models.history import state_of

MOST_COUNTED = 1000
"""Counting stops here, so that it takes no longer as the history grows."""

_FIELDS = (
    "results_changed",
    "warned",
    "unreached",
    "pk",
    "head__sha",
    "pull_request__number",
    "title",
    "author",
    "verdict",
    "head__committed_at",
)
_ADDRESS = ("kind", "base")


@dataclass(frozen=True)
class ChangeRef:
    id: int
    sha: str
    pull_request: int | None
    title: str
    author: str
    verdict: str
    committed_at: datetime
    url: str
    results_changed: bool = False
    warned: bool = False
    unreached: bool = False

    @property
    def state(self) -> str:
        return state_of(self.verdict, self.results_changed, self.warned, self.unreached)

    def __str__(self) -> str:
        return f"#{self.pull_request}" if self.pull_request else self.sha[:10]


def refs(repository: Repository, changes: QuerySet[Change]) -> list[ChangeRef]:
    address = _address(repository)
    return [_ref(address, row) for row in changes.values_list(*_FIELDS, *_ADDRESS)]


def refs_by_id(repository: Repository, ids: Iterable[int]) -> dict[int, ChangeRef]:
    return {ref.id: ref for ref in refs(repository, Change.objects.filter(pk__in=set(ids)))}


def refs_at(branch: Branch, positions: Iterable[int]) -> dict[int, ChangeRef]:
    placed = Placement.objects.filter(branch=branch, position__in=set(positions))
    rows = placed.values_list("position", *(f"change__{field}" for field in (*_FIELDS, *_ADDRESS)))
    address = _address(branch.repository)
    return {position: _ref(address, row) for position, *row in rows}


def counted(rows: QuerySet[Any]) -> int:
    """Up to one more than MOST_COUNTED."""
    return rows.order_by()[: MOST_COUNTED + 1].count()


def _address(repository: Repository) -> str:
    return reverse("change", args=[repository.name, "sha"]).removesuffix("sha/")


def _ref(address: str, row: Iterable[Any]) -> ChangeRef:
    changed, warned, unreached, pk, sha, number, title, author, verdict, committed_at, kind, base = row
    query = f"?base={base}" if kind == Kind.RANGE else ""
    return ChangeRef(
        pk,
        sha,
        number,
        title,
        author,
        verdict,
        committed_at,
        f"{address}{sha}/{query}",
        changed,
        warned,
        unreached,
    )
