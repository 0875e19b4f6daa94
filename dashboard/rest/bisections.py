from datetime import datetime

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Schema, Status

from dashboard import models
from dashboard.actions import PERMISSION, start_bisection
from dashboard.rest.auth import PersonalToken
from dashboard.rest.changes import Change
from dashboard.rest.fields import Typed, at, one_of
from dashboard.rest.lookups import repository_named, visible
from dashboard.rest.paging import Page, Paging

router = Router(tags=["Bisections"])


class Bisection(Schema):
    id: int
    case: str = at("case_id", "")
    variant: str
    branch: str = at("branch.name", "")
    start: Change
    state: str = one_of(models.Bisection.State)
    reason: str
    culprit: Change | None
    asked_by: str
    asked_at: datetime


class FailingCase(Schema):
    case: Typed


@router.get("repositories/{name}/bisections", response=Page[Bisection])
def list_bisections(request: HttpRequest, name: str, paging: Query[Paging]) -> object:
    return paging.newest_first(request, _all().filter(branch__repository=repository_named(request, name)))


@router.get("bisections/{int:pk}", response=Bisection)
def get_bisection(request: HttpRequest, pk: int) -> object:
    return get_object_or_404(visible(request, _all(), "branch__repository"), pk=pk)


@router.post("checks/{int:pk}/bisect", auth=PersonalToken(PERMISSION), response={201: Bisection})
def bisect_case(request: HttpRequest, pk: int, failing: FailingCase) -> object:
    """Find the change since which a case that fails in this check has failed. Needs `dashboard.rerun`."""
    return Status(201, start_bisection(request, get_object_or_404(models.Check, pk=pk), failing.case))


def _all() -> QuerySet[models.Bisection]:
    related = [
        f"{change}__{each}"
        for change in ("start", "confirmation__change")
        for each in ("repository", "head", "pull_request")
    ]
    return models.Bisection.objects.select_related("branch", *related)
