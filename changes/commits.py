"""Commits, read in one batch."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from changes.git import Git, lines, text

_FIELDS = ("%H", "%T", "%P", "%an", "%ae", "%at", "%ct", "%s", "%b")
# Not git's own trailer parser, which reads the last paragraph only: a squashed PR has them throughout.
_CO_AUTHOR = re.compile(r"^[ \t]*co-authored-by:([^<>\n]*)<([^<>\n]*)>", re.IGNORECASE | re.MULTILINE)
_LATEST_TIME = int(datetime(9999, 1, 1, tzinfo=UTC).timestamp())


@dataclass(frozen=True, slots=True)
class Person:
    name: str
    email: str


@dataclass(frozen=True, slots=True)
class Commit:
    sha: str
    tree: str
    parents: tuple[str, ...]
    author: Person
    authored_at: datetime
    committed_at: datetime
    subject: str
    body: str

    @property
    def first_parent(self) -> str:
        return self.parents[0] if self.parents else ""

    @property
    def co_authors(self) -> list[Person]:
        named = {email.lower(): Person(name.strip(), email) for name, email in _CO_AUTHOR.findall(self.body)}
        named.pop(self.author.email.lower(), None)
        return list(named.values())


def read_commits(git: Git, tip: str, exclude: Iterable[str] = ()) -> dict[str, Commit]:
    """The commits that `tip` reaches and none of `exclude` does, by sha."""
    output = git(
        "rev-list", "--stdin", "--no-commit-header", "--encoding=UTF-8",
        f"--format={'%x00'.join(_FIELDS)}%x00", stdin=lines([tip, *(f"^{sha}" for sha in exclude)]),
    )  # fmt: skip
    fields = map(text, output.split(b"\0"))
    commits = (_commit(*record) for record in zip(*[fields] * len(_FIELDS), strict=False))
    return {commit.sha: commit for commit in commits}


def _commit(*fields: str) -> Commit:
    sha, tree, parents, name, email, authored, committed, subject, body = fields
    author = Person(name, email)
    return Commit(
        sha.strip(),
        tree,
        tuple(parents.split()),
        author,
        _time(authored),
        _time(committed),
        subject,
        body.strip(),
    )


def _time(seconds: str) -> datetime:
    # Imported histories hold empty and absurd dates.
    return datetime.fromtimestamp(min(int(seconds or 0), _LATEST_TIME), UTC)
