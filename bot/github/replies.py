"""The parts of GitHub's replies that Opwatch reads."""

import re
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

Text = Annotated[
    str, BeforeValidator(lambda text: text or ""), AfterValidator(lambda text: text.replace("\0", ""))
]
Id = Annotated[int, Field(ge=0, lt=2**63)]
Number = Annotated[int, Field(ge=0, lt=2**31)]
_SHA = "^[0-9a-f]{40,64}$"
Sha = Annotated[str, Field(pattern=_SHA)]
ShaOrNone = Annotated[Text, AfterValidator(lambda text: text if re.fullmatch(_SHA, text) else "")]
Time = Annotated[datetime | None, BeforeValidator(lambda time: time or None)]
_OrEmpty = BeforeValidator(lambda items: items or [])
FullName = Annotated[str, Field(pattern=r"^[\w-]+/[\w.-]+$", max_length=200)]


class Reply(BaseModel, frozen=True):
    pass


class Account(Reply, frozen=True):
    login: Text = ""


User = Annotated[Account, BeforeValidator(lambda user: user or {})]
"""A deleted account comes as null, and has no login here."""


class Identified(Reply, frozen=True):
    id: Id


class App(Reply, frozen=True):
    slug: str


class Installation(Identified, frozen=True):
    permissions: dict[str, str]
    events: list[str]


class Repo(Identified, frozen=True):
    full_name: FullName
    permissions: dict[str, bool] = {}


class Base(Reply, frozen=True):
    ref: Text
    repo: Repo


class Head(Reply, frozen=True):
    sha: Sha
    ref: Text = ""
    repo: Repo | None = None
    """None once the fork is deleted."""


class Label(Reply, frozen=True):
    name: Text


class Team(Reply, frozen=True):
    slug: Text = ""


class Pull(Reply, frozen=True):
    number: Number
    state: str
    title: Text
    body: Text
    user: User
    draft: bool = False
    labels: list[Label]
    base: Base
    head: Head
    updated_at: datetime
    merged_at: datetime | None
    merge_commit_sha: Text = ""
    created_at: Time = None
    closed_at: Time = None
    requested_reviewers: Annotated[list[User], _OrEmpty] = []
    requested_teams: Annotated[list[Team], _OrEmpty] = []
    mergeable: bool | None = None
    """None in a list, and while GitHub is working it out."""
    mergeable_state: Text = ""

    @property
    def blocked(self) -> bool:
        """The branch's rules forbid merging it as it is."""
        return self.mergeable_state == "blocked"

    @property
    def undecided(self) -> bool:
        return self.mergeable is None and self.mergeable_state in ("", "unknown")

    @property
    def own_branch(self) -> str:
        """The head's branch, unless that is in a fork."""
        return self.head.ref if self.head.repo and self.head.repo.id == self.base.repo.id else ""


class Comment(Identified, frozen=True):
    user: User
    body: Text = ""
    created_at: datetime
    updated_at: datetime
    path: Text = ""
    pull_request_review_id: Id | None = None
    in_reply_to_id: Id | None = None
    original_commit_id: ShaOrNone = ""
    original_start_line: Number | None = None
    original_line: Number | None = None
    start_side: Text = ""
    side: Text = ""
    subject_type: Text = ""


class Review(Identified, frozen=True):
    user: User
    body: Text
    state: str
    submitted_at: datetime | None = None
    commit_id: ShaOrNone = ""


class Event(Reply, frozen=True):
    """Of a timeline. Only the adding and the removing of a label have one."""

    actor: User = Account()
    label: Label | None = None


class Permission(Reply, frozen=True):
    permission: str


class Output(Reply, frozen=True):
    title: Text = ""


class CheckRun(Identified, frozen=True):
    external_id: Text
    status: str
    name: Text = ""
    conclusion: Text = ""
    output: Output = Output()
    html_url: Text = ""
    details_url: Text = ""
    check_suite: Identified | None = None
    completed_at: Time = None


class CheckSuite(Identified, frozen=True):
    created_at: Time = None


class CheckRuns(Reply, frozen=True):
    check_runs: list[CheckRun]


class Status(Identified, frozen=True):
    context: Text
    state: str
    description: Text = ""
    target_url: Text = ""


class Results(Reply, frozen=True):
    """A page of a commit's check runs, of its check suites, or of its statuses."""

    check_runs: list[CheckRun] = []
    check_suites: list[CheckSuite] = []
    statuses: list[Status] = []
