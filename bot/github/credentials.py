"""The App that Opwatch acts as: the one that the variables name, or else the one that an admin connected.

A connected App is a file in the home, which every process reads at each use. It is in no table, and so in
no backup, dump or page of the admin.
"""

import tempfile
from pathlib import Path

from django.conf import settings
from pydantic import BaseModel, Field, ValidationError

from bot.github.errors import GitHubError


class App(BaseModel, frozen=True):
    id: str
    key: str = Field(repr=False)
    webhook_secret: str = Field(default="", repr=False)


def folder() -> Path:
    """For the server's own user alone."""
    path: Path = settings.OPWATCH_HOME / "github"
    path.mkdir(mode=0o700, exist_ok=True)
    return path


def app_file() -> Path:
    path: Path = settings.OPWATCH_HOME / "github" / "app.json"
    return path


def has_app() -> bool:
    return bool(settings.OPWATCH_GITHUB_APP_ID) or app_file().exists()


def app() -> App:
    if not settings.OPWATCH_GITHUB_APP_ID:
        return _connected()
    if not (key_file := settings.OPWATCH_GITHUB_KEY_FILE):
        raise GitHubError("OPWATCH_GITHUB_APP_ID needs OPWATCH_GITHUB_KEY_FILE")
    try:
        return App(id=settings.OPWATCH_GITHUB_APP_ID, key=key_file.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise unusable_key(error) from None


def unusable_key(cause: object) -> GitHubError:
    place = "OPWATCH_GITHUB_KEY_FILE" if settings.OPWATCH_GITHUB_APP_ID else app_file()
    return GitHubError(f"cannot use the App's key in {place}: {cause}")


def connect(created: App) -> None:
    """No process sees half of the file."""
    with tempfile.NamedTemporaryFile("w", dir=folder(), delete=False) as file:
        file.write(created.model_dump_json())
    Path(file.name).replace(app_file())


def webhook_secrets() -> list[str]:
    """Both count: a deployment sets the variable before any App exists, and GitHub makes up its own."""
    try:
        connected = _connected().webhook_secret
    except GitHubError:
        connected = ""
    return list(filter(None, [settings.OPWATCH_GITHUB_WEBHOOK_SECRET, connected]))


def _connected() -> App:
    try:
        return App.model_validate_json(app_file().read_bytes())
    except OSError as error:
        raise unusable_key(error.strerror) from None
    except ValidationError:  # its message would quote the key
        raise unusable_key("the file is damaged") from None
