"""What an address names. A private repository's rows are as absent as rows that never were."""

from typing import TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja.errors import HttpError

from dashboard.insights.queries import lanes
from dashboard.models import Branch, Change, Repository

Row = TypeVar("Row", bound=Model)


def repository_named(request: HttpRequest, name: str) -> Repository:
    return get_object_or_404(Repository.objects.visible_to(request.user), name=name)


def branch_named(repository: Repository, name: str) -> Branch | None:
    """Without a name, the first; there is none until the repository has been read."""
    branch = lanes.branch_named(repository, name)
    if name and branch is None:
        raise HttpError(404, f"{repository} watches no such branch.")
    return branch


def visible(request: HttpRequest, rows: QuerySet[Row], repository: str) -> QuerySet[Row]:
    """`repository` is the lookup that leads from a row to its repository."""
    return rows.filter(**{f"{repository}__in": Repository.objects.visible_to(request.user)})


def listed_changes() -> QuerySet[Change]:
    """With all that the schema `Change` reads."""
    return Change.objects.select_related("repository", "head", "pull_request")


def change_numbered(request: HttpRequest, pk: int) -> Change:
    return get_object_or_404(visible(request, listed_changes(), "repository"), pk=pk)
