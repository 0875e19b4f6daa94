"""Confining the processes that run a commit's code."""

import json
import os
import shlex
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import opcheck
from opcheck.core.errors import BadInput
from opcheck.gpu.own_process import own_import_path
from opcheck.running.launch import Launch, environment
from runner import bubblewrap, resource_limits
from runner.devices import cpu
from runner.environment import prefixes
from runner.settings import RunnerSettings

OUTPUT_LIMIT = 256 << 20
_PROBE_SECONDS = 120
_PROBE = """
import os, socket, sys
secret, port, runner = sys.argv[1:]
if os.path.exists(secret):
    sys.exit("it leaves the runner's files in reach")
if socket.socket().connect_ex(("127.0.0.1", int(port))) == 0:
    sys.exit("it leaves the network in reach")
try:
    os.kill(int(runner), 0)
except OSError:
    sys.exit(0)
sys.exit("it leaves the runner's process in reach" if int(runner) not in (os.getpid(), os.getppid()) else 0)
"""


@dataclass(frozen=True)
class Sandbox:
    """For the run whose folder is `folder`. Without a sandbox in the settings, it confines nothing."""

    settings: RunnerSettings
    backend: str
    python: str
    folder: Path
    memory_limit: int | None = None

    def prefix(self, writable: Sequence[Path], readable: Sequence[Path] = ()) -> tuple[str, ...]:
        """What to put before a command that may use only these folders."""
        settings = self.settings
        if not settings.sandbox:
            return ()
        readable = [*prefixes(self.python), *readable, *settings.readable]
        if settings.sandbox == bubblewrap.NAME:
            command = bubblewrap.command(self.backend, readable, writable)
        else:
            lists = {"{readable}": readable, "{writable}": writable}
            words = shlex.split(settings.sandbox)
            command = [os.pathsep.join(map(str, lists[word])) if word in lists else word for word in words]
        limits = resource_limits.Limits(
            processes=settings.run_processes,
            memory=self.memory_limit or cpu().memory // 2,
            disk=round(settings.run_disk_gb * 2**30),
            output=OUTPUT_LIMIT,
            folders=[str(path) for path in writable],
            verdict_file=str(self._verdict_file),
        )
        return sys.executable, "-I", "-S", resource_limits.__file__, json.dumps(limits), *command

    def excess(self) -> str:
        """What the run was ended for, if it was."""
        file = self._verdict_file
        return f"The run used more than {file.read_text()}." if file.exists() else ""

    @property
    def _verdict_file(self) -> Path:
        return self.folder / "excess"


def probe(settings: RunnerSettings, backend: str) -> None:
    """Raises BadInput unless Python starts in the sandbox, with the runner and the network out of reach."""
    settings.folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=settings.folder) as name,
        socket.create_server(("127.0.0.1", 0)) as server,
    ):
        secret, inside = Path(name, "secret"), Path(name, "inside")
        secret.touch()
        inside.mkdir()
        for python in set(settings.interpreters.values()):
            prefix = Sandbox(settings, backend, python, Path(name)).prefix([inside])
            arguments = [str(secret), str(server.getsockname()[1]), str(os.getpid())]
            command = [*prefix, python, "-I", "-c", _PROBE, *arguments]
            if cause := _failure_of(command, inside, {"PATH": os.environ["PATH"]}):
                raise BadInput(f"the sandbox does not work: {cause}")


def gpu_obstacle(settings: RunnerSettings, backend: str, chosen: Mapping[str, str]) -> str:
    """Why a framework in the sandbox could not use the GPU that the variables `chosen` select, or ""."""
    settings.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=settings.folder) as name:
        (inside := Path(name, "inside")).mkdir()
        sandbox = Sandbox(settings, backend, sys.executable, Path(name))
        prefix = sandbox.prefix([inside], [Path(opcheck.__file__).parent])
        env = environment(Launch("", sys.executable, env={**chosen, "PYTHONPATH": own_import_path()}), inside)
        cause = _failure_of([*prefix, sys.executable, "-B", "-m", "opcheck.gpu.reach", backend], inside, env)
    advice = "If its driver lies outside the system's folders, add that to OPWATCH_RUNNER_READABLE."
    return cause and f"The GPU cannot be used from inside the sandbox: {cause.rstrip('.')}. {advice}"


def _failure_of(command: Sequence[str], folder: Path, env: Mapping[str, str]) -> str:
    try:
        tried = subprocess.run(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_PROBE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"no answer within {_PROBE_SECONDS} s"
    if not tried.returncode:
        return ""
    return tried.stderr.strip().rpartition("\n")[2] or f"status {tried.returncode}"
