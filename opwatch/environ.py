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
    debug: bool = False
    allowed_hosts: Annotated[list[str], NoDecode] = ["localhost", "127.0.0.1", "[::1]"]
    database_url: SecretStr = SecretStr("")
    broker_url: SecretStr = SecretStr("")
    wake_broker_url: SecretStr = SecretStr("")
    """The runners' broker, with the right to manage its users."""
    wake_broker_public_url: SecretStr = SecretStr("")
    """Its address as runners see it."""
    github_url: str = "https://github.com"
    github_api_url: str = "https://api.github.com"
    github_token: SecretStr = SecretStr("")
    github_app_id: str = ""
    github_key_file: Path | None = None
    github_webhook_secret: SecretStr = SecretStr("")
    public_url: str = Field(default="http://127.0.0.1:8000", pattern=r"^https?://[^\s()<>]+$")
    poll_seconds: float = Field(default=60, gt=0)
    fetch_seconds: float = Field(default=60, gt=0)
    lease_seconds: float = Field(default=60, gt=0)
    sweep_seconds: float = Field(default=5, gt=0)
    https_only: bool | None = None
    """By default, whether the public address is an https one."""
    proxy_count: int = Field(default=0, ge=0)
    log_level: logs.Level = "WARNING"
    log_format: logs.Format = "text"
    keep_log_days: float = Field(default=90, gt=0, le=36500)
    keep_webhook_days: float = Field(default=30, ge=3, le=36500)  # GitHub can redeliver one for three days
    alive_file: Path | None = None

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
