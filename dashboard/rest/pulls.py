from datetime import datetime

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router

from dashboard import models
from dashboard.rest.changes import Change, ListedChange
from dashboard.rest.fields import Linked, one_of
from dashboard.rest.lookups import listed_changes, repository_named
from dashboard.rest.paging import Page, Paging

router = Router(tags=["Pull requests"])


class PullRequest(Linked):
    number: int
    title: str
    state: str = one_of(models.PullRequest.State)
    draft: bool
    author: str
    labels: list[str]
    base_branch: str
    merged_at: datetime | None
    updated_at: datetime | None
    current: Change | None = Field(description="Its latest head, as proposed.")


class PullRequestInFull(PullRequest):
    body: str
    landing: Change | None = Field(description="The step of a branch that merged it.")


@router.get("repositories/{name}/pulls", response=Page[PullRequest])
def list_pull_requests(
    request: HttpRequest, name: str, paging: Query[Paging], state: models.PullRequest.State | None = None
) -> object:
    """Highest number first."""
    pulls = repository_named(request, name).pull_requests.all()
    if state:
        pulls = pulls.filter(state=state)
    related = (f"current__{each}" for each in ("repository", "head", "pull_request"))
    return paging.newest_first(request, pulls.select_related(*related), "number")


@router.get("repositories/{name}/pulls/{int:number}", response=PullRequestInFull)
def get_pull_request(request: HttpRequest, name: str, number: int) -> object:
    return pull_numbered(request, name, number)


@router.get("repositories/{name}/pulls/{int:number}/changes", response=Page[ListedChange])
def list_heads(request: HttpRequest, name: str, number: int, paging: Query[Paging]) -> object:
    """One for each push, and for each branch that it landed on. Newest first."""
    changes = listed_changes().filter(pull_request=pull_numbered(request, name, number))
    return paging.newest_first(request, changes.prefetch_related("checks"))


def pull_numbered(request: HttpRequest, name: str, number: int) -> models.PullRequest:
    return get_object_or_404(repository_named(request, name).pull_requests, number=number)
