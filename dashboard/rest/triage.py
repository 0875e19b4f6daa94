from datetime import datetime

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status
from ninja.errors import HttpError

from changes.reviews.checks import Marked
from changes.reviews.waiting import Party
from changes.routing.reviewers import Reviewer
from dashboard import models
from dashboard.access.audit import record
from dashboard.rest.auth import PersonalToken
from dashboard.rest.fields import Linked, Typed, at
from dashboard.rest.followups import FollowUp
from dashboard.rest.lookups import change_numbered, repository_named
from dashboard.rest.paging import Page, Paging
from dashboard.triage import actions
from dashboard.triage.briefs import Brief, brief_of, pull_with_finding
from dashboard.triage.inbox import open_pulls
from dashboard.triage.on_demand import have_read

router = Router(tags=["Triage"])


class Finding(Schema):
    key: str = Field(description="The same after a rebase.")
    rule: str
    path: str
    line: int
    message: str
    message_zh: str


class Standing(Schema):
    waits_for: str
    reason: str
    names: list[str] = Field(description="The reviewers or the checks behind the reason.")
    since: datetime | None
    opened_at: datetime | None
    conflicts: bool
    findings: int


class Review(Schema):
    reviewer: str
    stance: str
    sha: str = Field(description="The head that they read.")
    said_at: datetime
    drift: str = Field(description="What has changed since.")
    files: int
    added: int
    deleted: int
    diff: str


class Triage(Schema):
    labels: list[str]
    runs: list[str] = at("routing.runs", [], "The backends that it should be run on.")
    reviewers: list[Reviewer] = at("routing.reviewers", [])
    part_reviewers: list[list[Reviewer]] = at("routing.part_reviewers", [])
    rocm: str | None = Field(description="How the ROCm run that it calls for stands.")
    standing: Standing | None = Field(description="Only for the latest head of an open pull request.")
    reviews: list[Review]
    checks: list[Marked] = Field(description="Those of the repository's other CI.")
    followups: list[FollowUp]
    reminders: list[FollowUp] = Field(
        description="Follow-ups of other pull requests, whose lines it touches."
    )

    @staticmethod
    def resolve_labels(brief: Brief) -> list[str]:
        return [label.name for label in brief.routing.labels] if brief.routing else []


class InboxEntry(Linked):
    number: int
    title: str
    author: str
    draft: bool
    change: int | None = at("current_id")
    verdict: str | None = at("current.verdict")
    standing: Standing | None = None


class InboxFilter(Paging):
    reviewer: Typed = ""
    area: Typed = ""
    state: Party | None = Field(None, description="Whom they wait for.")
    age: int | None = Field(
        None, ge=-36500, le=36500, description="At least so many days; if negative, fewer."
    )


@router.get("repositories/{name}/inbox", response=Page[InboxEntry])
def list_inbox(request: HttpRequest, name: str, wanted: Query[InboxFilter]) -> object:
    """Open pull requests, in the order in which they need attention."""
    repository = repository_named(request, name)
    state = wanted.state or ""
    pulls = open_pulls(repository, reviewer=wanted.reviewer, area=wanted.area, state=state, age=wanted.age)
    return wanted.in_order(request, pulls)


@router.get("changes/{int:pk}/triage", response=Triage)
def get_triage(request: HttpRequest, pk: int) -> object:
    return _brief(request, pk)


@router.get("changes/{int:pk}/findings", response=Page[Finding])
def list_findings(request: HttpRequest, pk: int, paging: Query[Paging], dismissed: bool = False) -> object:
    """Those that stand, the weightiest first; or those that were dismissed."""
    brief = _brief(request, pk)
    return paging.in_order(request, [each for each, _ in brief.dismissed] if dismissed else brief.findings)


@router.post(
    "changes/{int:pk}/findings/{key}/dismiss", auth=PersonalToken(actions.PERMISSION), response={204: None}
)
def dismiss_finding(request: HttpRequest, pk: int, key: str) -> object:
    """For every head of the pull request. Needs the permission `triage.triage`."""
    pull = _pull_with_finding(request, pk, key)
    actions.dismiss(pull, [key], request.user.get_username())
    record(request, pull, f"Dismissed finding {key}")
    return Status(204, None)


@router.post(
    "changes/{int:pk}/findings/{key}/restore", auth=PersonalToken(actions.PERMISSION), response={204: None}
)
def restore_finding(request: HttpRequest, pk: int, key: str) -> object:
    """Needs the permission `triage.triage`."""
    pull = _pull_with_finding(request, pk, key)
    actions.restore(pull, key)
    record(request, pull, f"Restored finding {key}")
    return Status(204, None)


def _brief(request: HttpRequest, pk: int) -> Brief:
    change = change_numbered(request, pk)
    have_read(request, change)
    return brief_of(change)


def _pull_with_finding(request: HttpRequest, pk: int, key: str) -> models.PullRequest:
    if (pull := pull_with_finding(change_numbered(request, pk), key)) is None:
        raise HttpError(404, "This is no finding on a pull request.")
    return pull
