"""One linked repository's corner of GitHub's API."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from hashlib import sha256
from typing import Any, Generic, TypeVar
from urllib.parse import parse_qsl, quote, urlsplit

from django.core.cache import caches
from django.utils import timezone
from pydantic import TypeAdapter, ValidationError

from bot.github import pacing, replies, reply_cache, transport
from bot.github.errors import GitHubError, Paused
from bot.models import Link
from dashboard.models import Repository

T = TypeVar("T")
PAGE_SIZE = 100
_SAY_SECONDS = 3600
_LINK = re.compile(r'<([^>]*)>;\s*rel="(\w+)"')


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    etag: str
    links: Mapping[str, Mapping[str, str]]
    """The queries of the `next` and `last` pages. No URL is followed, so a token goes nowhere else."""


class DescribedRepo(replies.Repo, frozen=True):
    private: bool = False
    default_branch: replies.Text = ""


class GitHub:
    """A `path` without a leading slash is under the repository."""

    def __init__(self, link: Link) -> None:
        self.link = link

    def get(self, path: str, kind: type[T], **query: object) -> T:
        """Costs no rate limit if the reply is the same as the last time."""
        return read(kind, self._get(path, query))

    def if_changed(self, path: str, kind: type[T], etag: str, **query: object) -> tuple[T, str] | None:
        """With its new ETag. None if it still has `etag`, which costs no rate limit."""
        response = self._request("GET", path, query, {"If-None-Match": etag} if etag else {})
        return None if response.status == 304 else (read(kind, response), response.headers.get("etag", ""))

    def page(self, path: str, kind: type[T], etag: str = "", **query: object) -> Page[T] | None:
        """None if it still has `etag`, which costs no rate limit."""
        headers = {"If-None-Match": etag} if etag else {}
        response = self._request("GET", path, {"per_page": PAGE_SIZE, **query}, headers)
        return None if response.status == 304 else _page(kind, response)

    def all(self, path: str, kind: type[T], **query: Any) -> Iterator[T]:
        """Only the pages that differ from the last time cost any rate limit."""
        while True:
            query = {"per_page": PAGE_SIZE, **query}
            page = _page(kind, self._get(path, query))
            if "next" not in page.links and len(page.items) >= int(query["per_page"]):
                reply_cache.forget(self._key(path, query))  # it would keep its ETag when a next page appears
            yield from page.items
            if "next" not in page.links:
                return
            query = dict(page.links["next"])

    def write(self, verb: str, path: str, body: Mapping[str, object]) -> int:
        """Returns the id of what was written. After an error, it may have gone through all the same."""
        return read(replies.Identified, self.send(verb, path, body)).id

    def send(self, verb: str, path: str, body: Mapping[str, object] | None = None) -> transport.Response:
        """A write whose reply is of no interest."""
        if not Link.objects.filter(pk=self.link.pk, live=True).exists():
            raise GitHubError("the link is in dry run")
        self._respect_pause()
        pacing.count_write()
        return self._request(verb, path, body=body)

    def identify(self) -> replies.Repo:
        repo = self.get("", DescribedRepo)
        self.note_name(repo)
        ours = Repository.objects.filter(pk=self.link.repository_id)
        if repo.private:
            ours.keep_private()
        else:  # should it become private, nobody has yet chosen to show that
            ours.filter(public_on_purpose=True).update(public_on_purpose=False)
        return repo

    def note_name(self, repo: replies.Repo) -> None:
        """GitHub redirects a read of a renamed repository, but a write must use the new name."""
        if self.link.github_id not in (None, repo.id):
            raise GitHubError(f"{repo.full_name} is no longer the repository that was linked")
        if (self.link.github_id, self.link.full_name) != (repo.id, repo.full_name):
            if Link.objects.filter(github_id=repo.id).exclude(pk=self.link.pk).exists():
                raise GitHubError(f"{repo.full_name} is linked to another repository already")
            self.link.update(github_id=repo.id, full_name=repo.full_name)

    def installation(self) -> replies.Installation:
        return read(replies.Installation, self._request("GET", "installation", as_app=True))

    @cached_property
    def login(self) -> str:
        """The author of the bot's comments."""
        if transport.is_app():
            return f"{read(replies.App, self._request('GET', '/app', as_app=True)).slug}[bot]"
        return self.get("/user", replies.Account).login

    def may_run(self, login: str) -> bool:
        """Whether this person's word, and code, are trusted."""
        return self.link.lists_as_trusted(login) or self.is_the_app(login) or self.can_write(login)

    def is_the_app(self, login: str) -> bool:
        """Its pull requests hold only the code of people who can write."""
        return login.endswith("[bot]") and login == self.login

    def can_write(self, login: str) -> bool:
        if not login:
            return False
        try:
            granted = self.get(f"collaborators/{quote(login, safe='')}/permission", replies.Permission)
        except GitHubError as error:
            if error.status == 404:
                return False
            raise
        return granted.permission in ("admin", "write")  # everyone can read a public repository

    def has_a_say(self, login: str) -> bool:
        """`may_run`, as of the last hour. It will do for whose review counts, never for running code."""
        key = f"say {self.link.pk} {self.link.linked_at} {login}"
        remembered = caches["default"].get_or_set(quote(key), partial(self.may_run, login), _SAY_SECONDS)
        return bool(remembered) or self.link.lists_as_trusted(login)

    def _get(self, path: str, query: Mapping[str, object]) -> transport.Response:
        return reply_cache.revalidated(self._key(path, query), partial(self._request, "GET", path, query))

    def _key(self, path: str, query: Mapping[str, object]) -> str:
        return sha256(repr((self.link.pk, path, sorted(query.items()))).encode()).hexdigest()

    def _request(
        self,
        verb: str,
        path: str,
        query: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        body: object = None,
        *,
        as_app: bool = False,
    ) -> transport.Response:
        link = self.link
        self._respect_pause()
        if transport.is_app() and not as_app and link.installation_id is None:
            link.update(installation_id=self.installation().id)
        url = path if path.startswith("/") else f"/repos/{link.full_name}/{path}".rstrip("/")
        installation = None if as_app else link.installation_id
        response = transport.send(installation, verb, url, query or {}, headers or {}, body)

        if not as_app and (left := response.headers.get("x-ratelimit-remaining", "")).isdigit():
            link.update(rate_limit_left=int(left))
        if until := pacing.limited_until(response.status, response.headers, response.body):
            link.update(paused_until=until)
            raise Paused(until)
        if response.status == 307 and verb != "GET":
            self.identify()
        if response.status == 401 and installation:
            link.update(installation_id=None)  # the App may have been installed anew
        if response.status >= 300 and response.status != 304:
            raise GitHubError(f"{verb} {url} gave {response.status}: {response.body[:200]}", response.status)
        return response

    def _respect_pause(self) -> None:
        paused = Link.objects.filter(pk=self.link.pk, paused_until__gt=timezone.now())
        if until := paused.values_list("paused_until", flat=True).first():
            raise Paused(until)


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def _page(kind: type[T], response: transport.Response) -> Page[T]:
    listed = _LINK.findall(response.headers.get("link", ""))
    links = {name: dict(parse_qsl(urlsplit(url).query)) for url, name in listed}
    return Page(read(list[kind], response), response.headers.get("etag", ""), links)  # type: ignore[valid-type]


def read(kind: type[T], response: transport.Response) -> T:
    try:
        value: T = _adapter(kind).validate_json(response.body)
    except ValidationError as error:
        raise GitHubError(f"GitHub's reply could not be read: {error.errors()[0]['msg']}") from None
    return value
