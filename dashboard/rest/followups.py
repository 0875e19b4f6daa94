from datetime import datetime
from typing import Literal

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Schema

from dashboard.access.audit import record
from dashboard.rest.auth import PersonalToken
from dashboard.rest.changes import Change
from dashboard.rest.fields import Linked, at
from dashboard.rest.lookups import repository_named, visible
from dashboard.rest.paging import Page, Paging
from dashboard.triage import actions, models
from dashboard.triage.views.followups import TABS

router = Router(tags=["Triage"])


class Said(Schema):
    author: str
    body: str


class FollowUp(Linked):
    """Something that was promised on a pull request, for later."""

    id: int
    pull_request: int = at("pull.number", 0)
    author: str
    text: str
    thread: list[Said]
    thread_url: str
    made_at: datetime
    sha: str
    path: str
    first_line: int | None
    last_line: int | None
    closed_at: datetime | None
    closed_by: str
    closed_with: Change | None


@router.get("repositories/{name}/followups", response=Page[FollowUp])
def list_followups(
    request: HttpRequest,
    name: str,
    paging: Query[Paging],
    state: Literal["owed", "unmerged", "closed"] = "owed",
) -> object:
    followups = _followups(request).filter(TABS[state], pull__repository=repository_named(request, name))
    return paging.newest_first(request, followups)


@router.get("followups/{int:pk}", response=FollowUp)
def get_followup(request: HttpRequest, pk: int) -> object:
    return get_object_or_404(_followups(request), pk=pk)


@router.post("followups/{int:pk}/close", auth=PersonalToken(actions.PERMISSION), response=FollowUp)
def close_followup(request: HttpRequest, pk: int) -> object:
    """Needs the permission `triage.triage`."""
    followup = get_object_or_404(_followups(request), pk=pk)
    actions.close(followup, request.user.get_username())
    record(request, followup.pull, f"Closed follow-up {pk}")
    return get_followup(request, pk)


@router.post("followups/{int:pk}/reopen", auth=PersonalToken(actions.PERMISSION), response=FollowUp)
def reopen_followup(request: HttpRequest, pk: int) -> object:
    """Needs the permission `triage.triage`."""
    followup = get_object_or_404(_followups(request), pk=pk)
    actions.reopen(followup)
    record(request, followup.pull, f"Reopened follow-up {pk}")
    return get_followup(request, pk)


def _followups(request: HttpRequest) -> QuerySet[models.FollowUp]:
    return visible(request, models.FollowUp.objects.with_kin(), "pull__repository")
