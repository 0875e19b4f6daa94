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
    """The server's address."""
    token: SecretStr
    """From the admin's "Add runner", which shows it once."""
    backend: Label | None = None
    """By default the GPUs' backend if there are any, else `cpu`. Any other label is taken on trust."""
    python: str = sys.executable
    """The interpreter in which frameworks run, by default Opwatch's own. It needs NumPy."""
    pythons: dict[str, str] = {}
    """Interpreters for particular repositories, as a JSON object by name."""
    jobs: int | None = Field(default=None, ge=1, le=256)
    """Runs at a time on a CPU, 2 by default. Each spreads its cases over its share of the cores."""
    sandbox: str = ""
    """`bubblewrap`, or a command to put before the code's own. In it, `{readable}` and `{writable}` become
    the folders that the run needs, joined by `:`. It must pass inherited file descriptors on.
    """
    readable: list[Path] = []
    """Further folders that the sandbox may read, such as a toolchain, as a JSON list."""
    run_processes: int = Field(default=512, ge=8)
    """The most processes of one run in the sandbox."""
    run_disk_gb: float = Field(default=100, gt=0)
    """The most that one run may write in the sandbox."""
    disk_gb: float = Field(default=50, gt=0)
    """The limit for kept builds and environments. The least recently used are dropped first."""
    keep_days: float = Field(default=30, ge=1)
    """How long fetched files are kept, and builds, environments and caches that no run has used."""
    broker_url: str = Field(default="", repr=False)
    """The Redis that wakes it. By default, the one that the server names."""
    log_level: logs.Level = "INFO"
    """As for the server."""
    log_format: logs.Format = "text"
    """As for the server."""
    alive_file: Path | None = None
    """Touched at each heartbeat that the server answers, for a health check."""
    home: Path = Field(default=Path("~/.opwatch"), validation_alias="OPWATCH_HOME")
    """Its caches are in `runner/` there. Runners that share a home take turns on each GPU."""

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
