"""What GitHub is asked outside any linked repository: about the App, its owner and its installations."""

from collections.abc import Iterator
from itertools import count
from typing import TypeVar
from urllib.parse import quote

from pydantic import Field

from bot.github import replies, transport
from bot.github.client import PAGE_SIZE, DescribedRepo, read
from bot.github.errors import GitHubError

T = TypeVar("T")


class App(replies.Identified, frozen=True):
    slug: str
    html_url: str = Field(pattern=r"^https?://")

    @property
    def install_url(self) -> str:
        return f"{self.html_url}/installations/new"


class CreatedApp(App, frozen=True):
    pem: str = Field(repr=False, min_length=1)
    webhook_secret: replies.Text = Field(repr=False)


class _Owner(replies.Reply, frozen=True):
    type: str


class _Repositories(replies.Reply, frozen=True):
    repositories: list[DescribedRepo]


def is_organisation(login: str) -> bool:
    return _read(_Owner, transport.send_as_is("GET", f"/users/{login}", {}, {}, None)).type == "Organization"


def redeem(code: str) -> CreatedApp:
    """GitHub gives out a new App's key once, for the code that it sent the browser back with."""
    path = f"/app-manifests/{quote(code, safe='')}/conversions"
    return _read(CreatedApp, transport.send_as_is("POST", path, {}, {}, None))


def app() -> App:
    return _get(App, "/app")


def installation_on(full_name: str) -> int:
    return _get(replies.Identified, f"/repos/{full_name}/installation").id


def repositories() -> Iterator[DescribedRepo]:
    """All that the App is installed on."""
    for installation in _get(list[replies.Identified], "/app/installations", per_page=PAGE_SIZE):
        for page in count(1):
            query = {"per_page": PAGE_SIZE, "page": page}
            listed = _get(_Repositories, "/installation/repositories", installation.id, **query).repositories
            yield from listed
            if len(listed) < PAGE_SIZE:
                break


def _get(kind: type[T], path: str, installation: int | None = None, **query: int) -> T:
    return _read(kind, transport.send(installation, "GET", path, query, {}, None))


def _read(kind: type[T], response: transport.Response) -> T:
    if response.status >= 300:
        raise GitHubError(f"GitHub answered {response.status}: {response.body[:200]}", response.status)
    return read(kind, response)
