from datetime import datetime

from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dashboard import models
from dashboard.rest.changes import Change
from dashboard.rest.fields import Linked, Typed, at, one_of
from dashboard.rest.lookups import listed_changes, repository_named, visible
from dashboard.rest.paging import Page, Paging
from opcheck.core.report import Mismatch, Status

router = Router(tags=["Runs"])


class Case(Schema):
    id: str
    status: Status
    message: str
    mismatch: Mismatch | None
    seconds: float
    outcomes: list[Status] = Field(description="Of each repeat, where it was repeated.")
    judged_on: str = Field(description="The GPU on which the reference kernels judged it, if they did.")


class Timing(Schema):
    id: str
    base_seconds: float
    head_seconds: float
    noise: float
    reference_seconds: float | None
    slowed: bool


class Attempt(Schema):
    id: int
    run_id: int
    state: str = one_of(models.Attempt.State)
    reason: str
    asked_by: str
    runner: str | None = at("runner.name")
    cases_done: int
    cases_total: int
    queued_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    problem: str


class AttemptInFull(Attempt):
    framework_version: str = at("report.framework_version", "")
    import_error: str = at("report.import_error", "")
    timings: list[Timing]
    log: str


class Run(Linked):
    """Some cases, on one tree, on one platform."""

    id: int
    repository: str = at("setup.repository.name", "")
    sha: str = at("commit.sha", "")
    backend: str = at("setup.recipe.backend", "")
    mode: str = at("setup.recipe.mode", "")
    platform: str
    tier: str
    keyword: str
    repeats: int
    confirming: bool
    result: int | None = at("result_id", None, "The latest attempt that concluded.")
    attempts: list[Attempt]


class OpCounts(Schema):
    op: str
    passed: int
    imprecise: int
    failing: int
    unsupported: int
    skipped: int


class RunInFull(Run):
    ops: list[OpCounts]


class CaseFilter(Paging):
    status: Status | None = None
    op: Typed = ""

    def cases_of(self, request: HttpRequest, attempt: models.Attempt | None) -> object:
        cases = attempt.report.cases if attempt and attempt.report else ()
        wanted = [case for case in cases if self.status in (None, case.status) and self.op in ("", case.op)]
        return self.in_order(request, wanted)


@router.get("repositories/{name}/runs", response=Page[Run])
def list_runs(request: HttpRequest, name: str, paging: Query[Paging]) -> object:
    """Newest first."""
    setups = list(repository_named(request, name).setups.values_list("pk", flat=True))
    return paging.newest_first(request, _with_attempts(models.Run.objects.filter(setup__in=setups)))


@router.get("runs/{int:pk}", response=RunInFull)
def get_run(request: HttpRequest, pk: int) -> object:
    return get_object_or_404(_with_attempts(visible_runs(request)), pk=pk)


@router.get("runs/{int:pk}/cases", response=Page[Case])
def list_cases(request: HttpRequest, pk: int, wanted: Query[CaseFilter]) -> object:
    """Of its result. There are none until an attempt has concluded."""
    return wanted.cases_of(request, get_object_or_404(visible_runs(request), pk=pk).result)


@router.get("runs/{int:pk}/changes", response=Page[Change])
def list_changes_judged(request: HttpRequest, pk: int, paging: Query[Paging]) -> object:
    """Those whose verdicts rest on it."""
    run = get_object_or_404(visible_runs(request), pk=pk)
    return paging.newest_first(request, listed_changes().filter(pk__in=run.checks.values("change")))


@router.get("attempts/{int:pk}", response=AttemptInFull)
def get_attempt(request: HttpRequest, pk: int) -> object:
    return _attempt(request, pk)


@router.get("attempts/{int:pk}/cases", response=Page[Case])
def list_attempt_cases(request: HttpRequest, pk: int, wanted: Query[CaseFilter]) -> object:
    return wanted.cases_of(request, _attempt(request, pk))


def visible_runs(request: HttpRequest) -> QuerySet[models.Run]:
    return visible(request, models.Run.objects.all(), "setup__repository")


def _with_attempts(runs: QuerySet[models.Run]) -> QuerySet[models.Run]:
    attempts = Prefetch("attempts", models.Attempt.objects.light().select_related("runner"))
    return runs.select_related("commit").prefetch_related("setup__repository", attempts)


def _attempt(request: HttpRequest, pk: int) -> models.Attempt:
    return get_object_or_404(visible(request, models.Attempt.objects.all(), "run__setup__repository"), pk=pk)
