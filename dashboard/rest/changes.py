from datetime import datetime
from typing import Literal

from django.db.models import Prefetch, Q, prefetch_related_objects
from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from dashboard import models
from dashboard.coverage.views.base import point_named
from dashboard.exercised.outcomes import Share
from dashboard.exercised.storing import exercised
from dashboard.rest.fields import Linked, Typed, at
from dashboard.rest.lookups import branch_named, change_numbered, listed_changes, repository_named
from dashboard.rest.paging import Page, Paging
from opcheck.core.verdict import Verdict

router = Router(tags=["Changes"])


class Change(Linked):
    """The step from `base` to `sha`."""

    id: int
    repository: str = at("repository.name", "")
    sha: str = at("head.sha", "")
    base: str
    pull_request: int | None = at("pull_request.number")
    kind: str
    title: str
    author: str
    committed_at: datetime = at("head.committed_at")
    files: int | None = at("file_count", None, "Null where the clone lacks the base.")
    added: int
    deleted: int
    verdict: Verdict
    results_changed: bool = Field(description="Some recorded call gives another result. That blames nobody.")
    warned: bool = Field(description="One of its checks has a warning, so that it is not a plain green.")
    unreached: bool = Field(description="No case ran some function or kernel that it edits.")


class CheckInBrief(Schema):
    id: int
    variant: str
    tier: str
    keyword: str
    verdict: Verdict
    reason: str
    warning: str
    counts: dict[str, int] = Field(description="Cases, by how they moved.")
    inferred_from: int = Field(
        description="Above 0, the verdict is inferred from a batch of so many changes."
    )


class ListedChange(Change):
    checks: list[CheckInBrief]


class Place(Schema):
    branch: str = at("branch.name", "")
    position: int


class ChangeInFull(ListedChange):
    message: str = at("head.body", "")
    not_run_because: str | None
    exercised: Share | None = Field(
        description="How much of its changed code a case ran. Null if it has none."
    )
    places: list[Place] = at("placements", [])
    blamed_with: list[Change] = Field(
        description="Later regressions, whose blame it shares as it did not run."
    )

    @staticmethod
    def resolve_exercised(change: models.Change) -> Share | None:
        return exercised(change).share

    @staticmethod
    def resolve_not_run_because(change: models.Change) -> str | None:
        return change.get_not_run_display() if change.verdict == Verdict.NOT_RUN else None

    @staticmethod
    def resolve_blamed_with(change: models.Change) -> object:
        blamed = listed_changes().filter(checks__passed_over=change, checks__verdict=Verdict.REGRESSION)
        return blamed.distinct().order_by("id")


class Commit(Schema):
    sha: str
    parents: list[str]
    author: str = at("author_name", "")
    authored_at: datetime
    committed_at: datetime
    subject: str
    body: str


class File(Schema):
    path: str
    old_path: str | None = None
    status: str
    added: int | None = Field(description="Null for a binary file, and where the clone lacks its content.")
    deleted: int | None
    binary: bool = False


@router.get("repositories/{name}/changes", response=Page[ListedChange])
def list_changes(
    request: HttpRequest,
    name: str,
    paging: Query[Paging],
    branch: Typed = "",
    verdict: Verdict | None = None,
    size: Literal["small", "huge"] | None = None,
) -> object:
    """Those of one branch, by default the first, newest first. A huge one is over the review limit."""
    repository = repository_named(request, name)
    placed = models.Placement.objects.filter(branch=branch_named(repository, branch))
    if verdict:
        placed = placed.filter(change__in=repository.changes.filter(verdict=verdict))
    if size:
        limits = repository.config.split
        huge = Q(change__file_count__gte=limits.files) | Q(change__added__gte=limits.added_lines)
        placed = placed.filter(huge if size == "huge" else ~huge)
    changes = Prefetch("change", listed_changes().prefetch_related("checks"))
    page = paging.newest_first(request, placed.prefetch_related(changes), "position")
    return page.shaped(lambda placement: placement.change)


@router.get("repositories/{name}/changes/{revision}", response=ChangeInFull)
def find_change(request: HttpRequest, name: str, revision: Typed) -> object:
    """By seven or more digits of its commit, by a pull request's number, or as the tip of a branch."""
    return _in_full(point_named(repository_named(request, name), revision).change)


@router.get("changes/{int:pk}", response=ChangeInFull)
def get_change(request: HttpRequest, pk: int) -> object:
    return _in_full(change_numbered(request, pk))


@router.get("changes/{int:pk}/commits", response=Page[Commit])
def list_commits(request: HttpRequest, pk: int, paging: Query[Paging]) -> object:
    return paging.in_order(request, change_numbered(request, pk).commits.order_by("committed_at", "id"))


@router.get("changes/{int:pk}/files", response=Page[File])
def list_files(request: HttpRequest, pk: int, paging: Query[Paging]) -> object:
    diff = models.Diff.objects.filter(change=change_numbered(request, pk)).first()
    return paging.in_order(request, diff.files if diff else [])


def _in_full(change: models.Change) -> models.Change:
    prefetch_related_objects([change], "placements__branch")
    return change
