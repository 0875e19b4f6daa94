"""The server's settings that come from `OPWATCH_*` variables."""

import fcntl
import os
import secrets
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from runner import logs

_SCHEMES = {
    "database_url": ("postgres", "postgresql", "pgsql", "sqlite"),
    "broker_url": ("redis", "rediss"),
    "wake_broker_url": ("redis", "rediss"),
    "wake_broker_public_url": ("redis", "rediss"),
}


class Environ(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="OPWATCH_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    home: Path = Path("~/.opwatch")
    """The folder for mirrors, keys and caches, and by default the database. It must support file locks."""
    debug: bool = False
    """Show Django's debug pages."""
    allowed_hosts: Annotated[list[str], NoDecode] = ["localhost", "127.0.0.1", "[::1]"]
    """Host names besides the public address's, separated by commas."""
    database_url: SecretStr = SecretStr("")
    """`postgres://USER:PASSWORD@HOST/NAME`. By default, SQLite in the home."""
    broker_url: SecretStr = SecretStr("")
    """A `redis://` or `rediss://` URL for the server's tasks. By default, SQLite in the home."""
    wake_broker_url: SecretStr = SecretStr("")
    """Another Redis, 6 or later, that wakes runners. Its user must be allowed to run `ACL`."""
    wake_broker_public_url: SecretStr = SecretStr("")
    """That Redis as runners see it, without a password. By default, the same address."""
    github_url: str = "https://github.com"
    """Where `owner/name` is looked for."""
    github_api_url: str = "https://api.github.com"
    """For GitHub Enterprise, `https://HOST/api/v3`. Set `OPWATCH_GITHUB_URL` too."""
    github_token: SecretStr = SecretStr("")
    """A token with write access, used while there is no App. It writes commit statuses, not check runs."""
    github_app_id: str = ""
    """The id of an App that you made by hand. It takes the place of a connected App."""
    github_key_file: Path | None = None
    """The path of that App's private key."""
    github_webhook_secret: SecretStr = SecretStr("")
    """Accepted beside a connected App's own secret. With neither, every webhook is refused."""
    public_url: str = Field(default="http://127.0.0.1:8000", pattern=r"^https?://[^\s()<>]+$")
    """The address in links, and the one that GitHub and a proxy use."""
    poll_seconds: float = Field(default=60, gt=0)
    """How often GitHub is polled for what webhooks missed."""
    fetch_seconds: float = Field(default=60, gt=0)
    """How often watched repositories are read."""
    lease_seconds: float = Field(default=60, gt=0)
    """How long a silent runner keeps its run."""
    sweep_seconds: float = Field(default=5, gt=0)
    """How often lost work is looked for."""
    https_only: bool | None = None
    """Redirect plain HTTP, make cookies secure, and send HSTS for a year, subdomains included. It is on by
    default for an https address, except under `opwatch serve`.
    """
    proxy_count: int = Field(default=0, ge=0)
    """The number of reverse proxies in front. With 0, `X-Forwarded-For` is ignored."""
    log_level: logs.Level = "WARNING"
    """`INFO` adds each claim, report and verdict."""
    log_format: logs.Format = "text"
    """`json` gives one object a line, with `time`, `level`, `logger`, `process` and `message`, and where they
    apply `repository`, `commit`, `run`, `runner`, `ending`, `seconds` and `verdict`.
    """
    keep_log_days: float = Field(default=90, gt=0, le=36500)
    """How long a run's log is kept."""
    keep_webhook_days: float = Field(default=30, ge=3, le=36500)
    """How long a handled webhook is kept. It is at least 3, since GitHub can redeliver one for three days."""
    alive_file: Path | None = None
    """For a health check: the worker touches it at each task that it takes, and the scheduler at each that it
    sends.
    """

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _comma_separated(cls, hosts: str | list[str]) -> list[str]:
        return hosts.replace(",", " ").split() if isinstance(hosts, str) else hosts

    @field_validator(*_SCHEMES)
    @classmethod
    def _usable(cls, url: SecretStr, info: ValidationInfo) -> SecretStr:
        """The libraries' own complaints would quote the password."""
        typed = url.get_secret_value().strip()
        schemes = _SCHEMES[str(info.field_name)]
        try:
            parts = urlsplit(typed)
            _ = parts.port
        except ValueError:
            raise ValueError("it is not a URL; a password's special characters need %-escapes") from None
        if typed and parts.scheme not in schemes:
            raise ValueError(f"it must start with {schemes[0]}://")
        return SecretStr(typed)

    def create_home(self) -> None:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self._key_file, "a", opener=lambda path, flags: os.open(path, flags, 0o600)) as key:
            fcntl.flock(key, fcntl.LOCK_EX)
            if not os.fstat(key.fileno()).st_size:
                key.write(secrets.token_urlsafe(48))

    def secret_key(self) -> str:
        """Without a home there are no sessions to keep valid, and any key serves."""
        return self._key_file.read_text() if self._key_file.exists() else secrets.token_urlsafe(48)

    @property
    def _key_file(self) -> Path:
        return self.home / "secret-key"
