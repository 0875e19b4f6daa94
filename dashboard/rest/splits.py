import zlib

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from dashboard.rest.changes import File
from dashboard.rest.fields import Linked, one_of
from dashboard.rest.lookups import change_numbered
from dashboard.rest.paging import Page, Paging
from dashboard.splits import models
from dashboard.splits.asking import can_split
from dashboard.splits.tasks import split_soon

router = Router(tags=["Splits"])


class Split(Linked):
    state: str = one_of(models.Split.State)
    under_files: int
    under_lines: int
    topics: list[str]
    error: str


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


@router.get("changes/{int:pk}/split", response=Split)
def get_split(request: HttpRequest, pk: int) -> object:
    """As on its page, the first request has it made. Ask again while it is `pending`."""
    change = change_numbered(request, pk)
    if not can_split(change):
        raise HttpError(404, "This change has no files to split.")
    return split_soon(change.repository, [change])[0]


@router.get("changes/{int:pk}/split/parts", response=Page[Part])
def list_parts(request: HttpRequest, pk: int, paging: Query[Paging]) -> object:
    """In the order of the stack. There are none until the split is `done`."""
    return paging.in_order(request, models.parts_of(change_numbered(request, pk)).defer("patch", "diff"))


@router.get("changes/{int:pk}/split/parts/{int:number}/patch")
def get_patch(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    """Not JSON: the bytes for `git am`."""
    part = get_object_or_404(models.parts_of(change_numbered(request, pk)).only("patch"), number=number)
    return HttpResponse(zlib.decompress(part.patch), "text/x-patch")
