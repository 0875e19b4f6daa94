"""A runner's own settings, from `OPWATCH_RUNNER_*` variables and the command line."""

import shlex
import sys
from pathlib import Path

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from runner import logs
from runner.build_cache import Shelf
from runner.protocol import ANY_REPOSITORY, Label


class RunnerSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OPWATCH_RUNNER_", env_ignore_empty=True, frozen=True)

    url: str = Field(pattern=r"^https?://[^/\s]+")
    token: SecretStr
    backend: Label | None = None
    """By default the GPUs' backend if there are any, else `cpu`."""
    python: str = sys.executable
    pythons: dict[str, str] = {}
    """Interpreters for particular repositories, by name."""
    jobs: int | None = Field(default=None, ge=1, le=256)
    """Runs at a time where there is no GPU to share out."""
    sandbox: str = ""
    """`bubblewrap`, or a command of your own."""
    readable: list[Path] = []
    """Further folders that the sandbox may read, such as a toolchain."""
    run_processes: int = Field(default=512, ge=8)
    run_disk_gb: float = Field(default=100, gt=0)
    disk_gb: float = Field(default=50, gt=0)
    """The limit for kept builds and environments."""
    keep_days: float = Field(default=30, ge=1)
    """For fetched files, and for builds, environments and caches that no run has used."""
    broker_url: str = Field(default="", repr=False)
    """By default the one that the server names."""
    log_level: logs.Level = "INFO"
    log_format: logs.Format = "text"
    alive_file: Path | None = None
    """Touched at each heartbeat that the server answers, for a health check."""
    home: Path = Field(default=Path("~/.opwatch"), validation_alias="OPWATCH_HOME")

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr) -> SecretStr:
        bare = token.get_secret_value().strip()
        if not (bare.isascii() and bare.isprintable() and bare):
            raise ValueError("this is not a token that Opwatch issued")
        return SecretStr(bare)

    @field_validator("sandbox")
    @classmethod
    def _splits(cls, sandbox: str) -> str:
        shlex.split(sandbox)
        return sandbox

    @property
    def folder(self) -> Path:
        return self.home.expanduser().resolve() / "runner"

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.folder / "environments", round(self.disk_gb * 2**30))

    @property
    def interpreters(self) -> dict[str, str]:
        return {ANY_REPOSITORY: self.python, **self.pythons}

    def interpreter(self, repository: str) -> str:
        return self.pythons.get(repository, self.python)
