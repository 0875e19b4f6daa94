"""The parts of GitHub's replies that Opwatch reads."""

from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

Text = Annotated[
    str, BeforeValidator(lambda text: text or ""), AfterValidator(lambda text: text.replace("\0", ""))
]
Id = Annotated[int, Field(ge=0, lt=2**63)]
Number = Annotated[int, Field(ge=0, lt=2**31)]
Sha = Annotated[str, Field(pattern="^[0-9a-f]{40,64}$")]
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
    repo: Repo | None = None
    """None once the fork is deleted."""


class Label(Reply, frozen=True):
    name: Text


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


class Comment(Identified, frozen=True):
    user: User
    body: Text = ""
    created_at: datetime
    updated_at: datetime
    path: Text = ""


class Review(Identified, frozen=True):
    user: User
    body: Text
    state: str
    submitted_at: datetime | None = None


class Permission(Reply, frozen=True):
    permission: str


class CheckRun(Identified, frozen=True):
    external_id: Text
    status: str


class CheckRuns(Reply, frozen=True):
    check_runs: list[CheckRun]
