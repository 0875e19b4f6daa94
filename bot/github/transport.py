"""PyGithub's connections, without its retries, pauses, lazy requests and tokens."""

import logging
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from django.conf import settings
from pydantic import ValidationError

from bot.github import credentials, tokens
from bot.github.errors import GitHubError

API_VERSION = "2022-11-28"  # later ones drop merge_commit_sha
_per_thread = threading.local()


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: str = field(repr=False)


class _NoToken(GitHubError):
    def __init__(self, response: Response) -> None:
        super().__init__(f"GitHub gave the App no token ({response.status}): {response.body[:200]}")
        self.response = response


def is_app() -> bool:
    return credentials.has_app()


def send(
    installation: int | None,
    verb: str,
    url: str,
    query: Mapping[str, Any],
    headers: Mapping[str, str],
    body: object,
) -> Response:
    """As the token's user, as an App's installation, or without `installation` as the App itself."""

    def send_with(bearer: str) -> Response:
        return send_as_is(verb, url, query, {**headers, "Authorization": f"Bearer {bearer}"}, body)

    if is_app() and not installation:
        return send_with(_signature())
    try:
        response = send_with(used := token(installation))
        if response.status == 401 and is_app():  # it was revoked, and nothing has been done
            return send_with(token(installation, refused=used))
    except _NoToken as refusal:
        # Its 404 means that the App was uninstalled, and must not pass for that of the thing asked for.
        return replace(refusal.response, status=401) if refusal.response.status == 404 else refusal.response
    return response


def token(installation: int | None, refused: str = "") -> str:
    """What the API and git take: the installation's, or without an App the user's."""
    if is_app() and installation:
        return tokens.shared(installation, partial(_mint, installation), refused)
    if users := str(settings.OPWATCH_GITHUB_TOKEN):
        return users
    raise GitHubError(
        "connect GitHub in the admin, or set OPWATCH_GITHUB_APP_ID and OPWATCH_GITHUB_KEY_FILE, "
        "or OPWATCH_GITHUB_TOKEN"
    )


def fresh_token(installation: int | None, repository: int | None) -> str:
    """For that repository alone. The shared one lacks whatever was granted after it was minted."""
    if is_app() and installation:
        return _mint(installation, {"repository_ids": [repository]}).token
    return token(None)


def send_as_is(
    verb: str, url: str, query: Mapping[str, Any], headers: Mapping[str, str], body: object
) -> Response:
    """With no credentials but those in `headers`."""
    # PyGithub takes a fifth of a second to import, and most commands never use it.
    from requests import RequestException

    try:
        return Response(*_client().requester.requestJson(verb, url, dict(query), dict(headers), body))
    except (RequestException, ValueError) as error:  # their messages may quote a header
        raise GitHubError(f"cannot reach {settings.OPWATCH_GITHUB_API_URL}: {type(error).__name__}") from None
    except RuntimeError as error:  # a redirect to another host
        raise GitHubError(str(error)) from None


def _signature() -> str:
    from github import Auth
    from jwt import PyJWTError

    app = credentials.app()
    try:
        return Auth.AppAuth(app.id, app.key or "empty").token
    except (ValueError, PyJWTError) as error:
        raise credentials.unusable_key(error) from None


def _mint(installation: int, scope: object = None) -> tokens.Token:
    response = send(None, "POST", f"/app/installations/{installation}/access_tokens", {}, {}, scope)
    if response.status >= 300:
        raise _NoToken(response)
    try:
        return tokens.Token.model_validate_json(response.body)
    except ValidationError:
        raise GitHubError("GitHub's reply with a token could not be read") from None


def _client() -> Any:
    """One for each thread, since a client is not thread-safe."""
    from github import Github

    clients = vars(_per_thread)
    if (url := settings.OPWATCH_GITHUB_API_URL) not in clients:
        logging.getLogger("github.Requester").disabled = True  # at DEBUG it prints tokens and the App's key
        # Its own retry would send a POST again after a 5xx, and sleep out a rate limit in the worker.
        clients[url] = Github(
            base_url=url,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
            api_version=API_VERSION,
            user_agent="Opwatch",
        )
    return clients[url]
