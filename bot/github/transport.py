"""PyGithub's authentication and connections, without its retries, pauses and lazy requests."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from bot.github.errors import GitHubError

API_VERSION = "2022-11-28"  # later ones drop merge_commit_sha
_per_thread = threading.local()


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: str


def is_app() -> bool:
    return bool(settings.OPWATCH_GITHUB_APP_ID)


def send(
    installation: int | None,
    verb: str,
    url: str,
    query: Mapping[str, Any],
    headers: Mapping[str, str],
    body: object,
) -> Response:
    """As the token's user, as an App's installation, or without `installation` as the App itself."""
    # PyGithub takes a fifth of a second to import, and most commands never use it.
    from github import GithubException
    from jwt import PyJWTError
    from requests import RequestException

    try:
        client = _client(installation)
        return Response(*client.requester.requestJson(verb, url, dict(query), dict(headers), body))
    except GithubException as error:  # from minting a token
        # Its 404 means that the App was uninstalled, and must not pass for that of the thing asked for.
        return Response(401 if error.status == 404 else error.status, error.headers or {}, str(error.data))
    except RequestException as error:
        raise GitHubError(f"cannot reach {settings.OPWATCH_GITHUB_API_URL}: {type(error).__name__}") from None
    except RuntimeError as error:  # a redirect to another host
        raise GitHubError(str(error)) from None
    except (OSError, ValueError, PyJWTError) as error:
        raise GitHubError(f"cannot use the App's key in OPWATCH_GITHUB_KEY_FILE: {error}") from None


def _client(installation: int | None) -> Any:
    """One for each thread, and kept: a client is not thread-safe, and a new one mints a new token."""
    from github import Auth, Github

    url, token = settings.OPWATCH_GITHUB_API_URL, settings.OPWATCH_GITHUB_TOKEN
    app, key_file = settings.OPWATCH_GITHUB_APP_ID, settings.OPWATCH_GITHUB_KEY_FILE
    clients = vars(_per_thread)
    if (key := repr((url, token, app, key_file, installation))) not in clients:
        auth: Auth.Auth
        if app and key_file:
            as_app = Auth.AppAuth(app, key_file.read_text("utf-8-sig") or "empty")
            auth = as_app.get_installation_auth(installation) if installation else as_app
        elif token and not app:
            auth = Auth.Token(token)
        else:
            raise GitHubError(
                "set OPWATCH_GITHUB_APP_ID and OPWATCH_GITHUB_KEY_FILE, or OPWATCH_GITHUB_TOKEN"
            )
        # Its own retry would send a POST again after a 5xx, and sleep out a rate limit in the worker.
        clients[key] = Github(
            base_url=url,
            auth=auth,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
            api_version=API_VERSION,
            user_agent="Opwatch",
        )
    return clients[key]
