from datetime import datetime

from django.http import HttpRequest
from ninja import Query, Router, Schema

from dashboard import models
from dashboard.rest.fields import Linked, at
from dashboard.rest.lookups import repository_named
from dashboard.rest.paging import Page, Paging

router = Router(tags=["Repositories"])


class Branch(Schema):
    name: str
    tip: str
    changes: int = at("length", 0)
    commits: int = at("commit_count", 0)


class Repository(Linked):
    """Its source and settings may hold secrets, and are only in the admin."""

    name: str
    preset: str
    private: bool
    watched: bool
    is_sample: bool
    github_url: str
    fetched_at: datetime | None
    fetch_failed: bool
    variants: list[str]
    branches: list[Branch]

    @staticmethod
    def resolve_fetch_failed(repository: models.Repository) -> bool:
        return bool(repository.fetch_error)

    @staticmethod
    def resolve_variants(repository: models.Repository) -> list[str]:
        return list(repository.recipes)


@router.get("repositories", response=Page[Repository])
def list_repositories(request: HttpRequest, paging: Query[Paging]) -> object:
    repositories = models.Repository.objects.visible_to(request.user)
    return paging.in_order(request, repositories.prefetch_related("branches"))


@router.get("repositories/{name}", response=Repository)
def get_repository(request: HttpRequest, name: str) -> object:
    return repository_named(request, name)
