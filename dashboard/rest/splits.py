import zlib
from contextlib import suppress

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from dashboard.actions import PERMISSION
from dashboard.models import Change
from dashboard.rest.auth import PersonalToken
from dashboard.rest.changes import File
from dashboard.rest.fields import Linked, at, one_of
from dashboard.rest.lookups import change_numbered
from dashboard.rest.paging import Page, Paging
from dashboard.splits import actions, models, outcomes
from dashboard.splits.asking import can_split
from dashboard.splits.edits import Edit
from dashboard.splits.listing import ListedPart, listed
from dashboard.splits.on_demand import split_for
from dashboard.splits.views import with_plan_file

router = Router(tags=["Splits"])


class StepSearch(Schema):
    state: str = one_of(models.Search.State)
    reason: str = Field(description="How far it has got, or how it ended.")
    asked_by: str


class Culprit(Schema):
    """A part that makes the change's regression."""

    first: int = at("first.number", 0)
    last: int = at("last.number", 0, "It is above `first` where the steps between them could not tell.")
    ops: list[str]
    cases: list[str] = Field(description="Those that were traced. Empty where the framework stops importing.")
    pull_requests: list[int] = Field(description="Of a bundle.")


class Split(Linked):
    state: str = one_of(models.Split.State)
    under_files: int
    under_lines: int
    topics: list[str]
    error: str
    waiting: str = Field("", description="Its place in line, while it is pending and has not been begun.")
    version: int = Field(0, description="An edit names it, and gets 409 once it has changed.")
    edited_by: str = ""
    mended: bool = False
    proof: StepSearch | None = None
    trace: StepSearch | None = None
    culprits: list[Culprit] = []

    @staticmethod
    def resolve_culprits(split: models.Split) -> list[outcomes.Culprit]:
        return outcomes.culprits_of(split.change)


class PartProof(Schema):
    """How the framework does with all parts up to this one."""

    state: outcomes.StepState
    why: str
    run: int | None


class Part(Schema):
    number: int
    title: str
    kind: str
    topic: int = Field(description="An index into the split's topics.")
    reason: str
    oversize_reason: str
    depends_on: list[int]
    pull_request: int | None
    added: int
    deleted: int
    files: list[File]
    key: str = Field("", description="The same for as long as its diff is.")
    unmet: list[str] = Field([], description="Its broken dependencies: what it needs from later parts.")
    new: bool = Field(False, description="Its diff has changed since the head before.")
    new_files: list[str] = []
    proof: PartProof | None = None
    ticked_by: list[str] = Field([], description="Empty for a reader without an account.")


class PlanFile(Schema):
    version: int
    text: str = at("plan_file", "", "For `opwatch split --plan`, and for the edit `use-plan`.")


class Editing(Schema):
    version: int = Field(description="The split's, as it was read.")
    edit: Edit


@router.get("changes/{int:pk}/split", response=Split)
def get_split(request: HttpRequest, pk: int) -> object:
    """As on its page, the first request has it made. Ask again while it is `pending`."""
    return split_for(request, _splittable(request, pk))


@router.get("changes/{int:pk}/split/parts", response=Page[Part])
def list_parts(request: HttpRequest, pk: int, paging: Query[Paging]) -> object:
    """In the order of the stack. There are none until the split is `done`."""
    return paging.in_order(request, _parts(request, change_numbered(request, pk))).shaped(_shaped)


@router.get("changes/{int:pk}/split/parts/{int:number}/patch")
def get_patch(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    """Not JSON: the bytes for `git am`."""
    part = get_object_or_404(models.parts_of(change_numbered(request, pk)).only("patch"), number=number)
    return HttpResponse(zlib.decompress(part.patch), "text/x-patch")


@router.get("changes/{int:pk}/split/plan", response=PlanFile)
def get_plan(request: HttpRequest, pk: int) -> object:
    return with_plan_file(change_numbered(request, pk))


@router.post("changes/{int:pk}/split/edits", auth=PersonalToken(actions.EDIT_PERMISSION), response=Split)
def edit_split(request: HttpRequest, pk: int, editing: Editing) -> object:
    """Needs the permission `triage.triage`. The same request, sent twice, is carried out once."""
    try:
        actions.edit_stack(request, _splittable(request, pk), editing.version, editing.edit)
    except actions.StaleStack as error:
        raise HttpError(409, str(error)) from None
    return get_split(request, pk)


@router.post("changes/{int:pk}/split/ticks/{key}", auth=PersonalToken(), response=Part)
def tick_part(request: HttpRequest, pk: int, key: str) -> object:
    """Ticks off the part with this key, as the token's user."""
    return _tick(request, pk, key, ticked=True)


@router.delete("changes/{int:pk}/split/ticks/{key}", auth=PersonalToken(), response=Part)
def untick_part(request: HttpRequest, pk: int, key: str) -> object:
    return _tick(request, pk, key, ticked=False)


@router.post("changes/{int:pk}/split/prove", auth=PersonalToken(PERMISSION), response=Split)
def prove_split(request: HttpRequest, pk: int) -> object:
    """Needs the permission `dashboard.rerun`."""
    actions.search_steps(request, _splittable(request, pk), models.Proof)
    return get_split(request, pk)


@router.post("changes/{int:pk}/split/trace", auth=PersonalToken(PERMISSION), response=Split)
def trace_regression(request: HttpRequest, pk: int) -> object:
    """Needs the permission `dashboard.rerun`."""
    actions.search_steps(request, _splittable(request, pk), models.Trace)
    return get_split(request, pk)


@router.post("changes/{int:pk}/split/cancel", auth=PersonalToken(PERMISSION), response=Split)
def cancel_steps(request: HttpRequest, pk: int) -> object:
    """Ends its proof and its trace. Needs the permission `dashboard.rerun`."""
    actions.cancel_searches(request, _splittable(request, pk))
    return get_split(request, pk)


def _splittable(request: HttpRequest, pk: int) -> Change:
    change = change_numbered(request, pk)
    if not can_split(change):
        raise HttpError(404, "This change has no files to split.")
    return change


def _tick(request: HttpRequest, pk: int, key: str, *, ticked: bool) -> object:
    change = change_numbered(request, pk)
    with suppress(actions.StaleStack):
        actions.tick_part(request, change, key, ticked=ticked)
    for row in _parts(request, change):
        if row.part.key == key:
            return _shaped(row)
    raise HttpError(404, "The stack has no part with this key.")


def _parts(request: HttpRequest, change: Change) -> list[ListedPart]:
    if not (parts := list(models.parts_of(change).defer("patch", "diff"))):
        return []
    split = models.Split.objects.select_related("proof").defer("plan", "plan_file").get(pk=change.pk)
    split.change = change
    return listed(split, parts, request.user)


def _shaped(row: ListedPart) -> dict[str, object]:
    return vars(row.part) | {"key": row.part.key, "proof": row.outcome, "ticked_by": row.ticked_by}
