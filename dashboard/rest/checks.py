from datetime import datetime

from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dashboard import models
from dashboard.judging.findings import findings
from dashboard.rest.changes import Change, CheckInBrief
from dashboard.rest.fields import at
from dashboard.rest.lookups import listed_changes, visible
from dashboard.rest.paging import Page, Paging
from dashboard.rest.runs import Case, Timing
from opcheck.core.verdict import Move

router = Router(tags=["Checks"])


class Check(CheckInBrief):
    """Whether a change broke anything, for one variant and one selection of cases."""

    change: Change
    platform: str
    asked_by: str
    asked_at: datetime
    cancelled_by: str
    judged_at: datetime | None
    head_run: int | None = at("head.run_id")
    base_run: int | None = at("base.run_id")
    runs: list[int] = Field(description="All that the verdict rests on or awaits.")
    passed_over: list[Change] = Field(
        description="Between the baseline and the change; they share the blame."
    )
    timings: list[Timing] = at("timed.timings", [])

    @staticmethod
    def resolve_runs(check: models.Check) -> object:
        return check.runs.order_by("id").values_list("id", flat=True)


class MovedCase(Schema):
    id: str
    move: Move
    note: str
    before: Case
    after: Case


@router.get("checks/{int:pk}", response=Check)
def get_check(request: HttpRequest, pk: int) -> object:
    passed_over = Prefetch("passed_over", listed_changes().order_by("id"))
    return get_object_or_404(visible_checks(request).prefetch_related(passed_over), pk=pk)


@router.get("checks/{int:pk}/cases", response=Page[MovedCase])
def list_moved_cases(
    request: HttpRequest, pk: int, paging: Query[Paging], move: Move | None = None
) -> object:
    """What regressed, was fixed, was failing already and so on, in that order."""
    found = findings(get_object_or_404(visible_checks(request), pk=pk))
    return paging.in_order(request, [case for each in found if move in (None, each) for case in found[each]])


def visible_checks(request: HttpRequest) -> QuerySet[models.Check]:
    change = (f"change__{each}" for each in ("repository", "head", "pull_request"))
    checks = models.Check.objects.select_related(*change, "head", "base", "timed")
    return visible(request, checks, "change__repository")
