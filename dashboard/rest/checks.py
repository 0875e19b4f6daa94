import math
from datetime import datetime

from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dashboard import models
from dashboard.judging.findings import findings
from dashboard.judging.new_apis import added_by
from dashboard.rest.changes import Change, CheckInBrief
from dashboard.rest.fields import at
from dashboard.rest.lookups import listed_changes, visible
from dashboard.rest.paging import Page, Paging
from dashboard.rest.runs import Case, Timing
from opcheck.core import verdict
from opcheck.core.verdict import Move

router = Router(tags=["Checks"])


class NewApi(Schema):
    name: str
    working: int = Field(description="How many of its cases work.")
    failing: list[Case]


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
    new_apis: list[NewApi] = Field(description="Those that the change adds, run at its head alone.")

    @staticmethod
    def resolve_new_apis(check: models.Check) -> object:
        return [api for added in added_by([check]).values() for api in added.apis]

    @staticmethod
    def resolve_runs(check: models.Check) -> object:
        return check.runs.order_by("id").values_list("id", flat=True)


class MovedCase(Schema):
    id: str
    move: Move
    note: str
    before: Case
    after: Case
    drift: float | None = Field(
        description="How far the result moved, as a share of it. Null for a new shape, type or NaN."
    )

    @staticmethod
    def resolve_drift(case: verdict.MovedCase) -> float | None:
        return case.drift if math.isfinite(case.drift) else None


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


@router.get("checks/{int:pk}/calls", url_name="get_calls")
def get_calls(request: HttpRequest, pk: int) -> HttpResponse:
    """The file for `opcheck --calls`: the check's recording, and the calls of the APIs that it lacks."""
    check = get_object_or_404(visible_checks(request), pk=pk)
    new = models.NewApis.objects.filter(run=check.head.run_id).first() if check.head else None
    text = "".join(each.text for each in (models.Recording.used_by(check.setup), new) if each)
    headers = {"Content-Disposition": 'attachment; filename="calls.jsonl"'}
    return HttpResponse(text, content_type="application/jsonl", headers=headers)


def visible_checks(request: HttpRequest) -> QuerySet[models.Check]:
    change = (f"change__{each}" for each in ("repository", "head", "pull_request"))
    checks = models.Check.objects.select_related(*change, "setup", "head", "base", "timed")
    return visible(request, checks, "change__repository")
