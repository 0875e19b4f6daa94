"""Web, worker and runners as child processes of one command, with nothing else to install."""

import itertools
import logging
import math
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from django.conf import settings
from django.db import close_old_connections

from dashboard.models import Runner
from dashboard.queue import leases
from opcheck.core.errors import BadInput
from opwatch.queues import QUEUES
from runner import broker
from runner.locks import try_lock

_START_SECONDS = 900  # a GPU runner first compiles and tests its kernels
_RESTART_AFTER_SECONDS = 15  # a child that ends sooner would only end again
_LONGEST_PAUSE_SECONDS = 600
_GRACE_SECONDS = 8
_SERVERS_SECRETS = ("DATABASE_URL", "BROKER_URL", "WAKE_BROKER_URL", "GITHUB_TOKEN", "GITHUB_WEBHOOK_SECRET")

logger = logging.getLogger(__name__)


class Child:
    """It ends with this process, however that ends: see `opwatch.child`."""

    def __init__(
        self, arguments: Sequence[str], env: Mapping[str, str], pass_fds: Sequence[int] = ()
    ) -> None:
        self.role = arguments[0]
        self._arguments, self._env, self._pass_fds = arguments, env, pass_fds
        self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "opwatch.child", *self._arguments],
            cwd=Path(__file__).parent.parent,  # the user's folder may hold modules with our names
            # It serves plain HTTP on loopback, whatever its public address is.
            env={
                "OPWATCH_HTTPS_ONLY": "0",
                **os.environ,
                "OPWATCH_HOME": str(settings.OPWATCH_HOME),
                **self._env,
            },
            stdin=subprocess.PIPE,
            stdout=sys.stderr,
            pass_fds=self._pass_fds,
            start_new_session=True,
        )

    def keep_running(self) -> None:
        if (status := self._process.poll()) is None:
            return
        if time.monotonic() - self._started < _RESTART_AFTER_SECONDS:
            raise BadInput(f"the {self.role} process ended with status {status} soon after its start")
        self.stop()
        self._start()

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def wait(self, deadline: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(deadline - time.monotonic())

    def stop(self) -> None:
        # Killing is safe: the queue and the results are in the database.
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()


class DispensableRunner(Child):
    """The runner of a site, which stays up without it."""

    def __init__(self, runner: Runner, arguments: Sequence[str], env: Mapping[str, str]) -> None:
        super().__init__(arguments, env)
        self._runner = runner
        self._pause = 0.0
        self._restart_at: float | None = None

    @property
    def is_down(self) -> bool:
        return self._restart_at is not None

    def keep_running(self) -> None:
        if self._restart_at is None and (status := self._process.poll()) is not None:
            self.stop()
            self._restart_at = time.monotonic() + self._pause_after(status)
        if self._restart_at is not None and time.monotonic() >= self._restart_at:
            self._restart_at = None
            self._start()

    def stop(self) -> None:
        if not self.is_down:  # or its process id may be another's by now
            super().stop()

    def _pause_after(self, status: int) -> float:
        close_old_connections()  # this process may not have used its own for days
        if not Runner.objects.filter(token_digest=self._runner.token_digest).exists():
            logger.warning(
                "%s has lost its token, and stays off until Opwatch is started again.", self._runner
            )
            return math.inf
        soon = time.monotonic() - self._started < _RESTART_AFTER_SECONDS
        self._pause = min(2 * self._pause or _RESTART_AFTER_SECONDS, _LONGEST_PAUSE_SECONDS) if soon else 0
        logger.warning(
            "%s ended with status %d, and starts again in %d s.", self._runner, status, self._pause
        )
        return self._pause


class Embedded:
    def __init__(self, cleanup: ExitStack, *, needs_runners: bool = True) -> None:
        self._needs_runners = needs_runners
        self.url = ""
        self.backends: set[str] = set()
        self._cleanup = cleanup
        self._children: list[Child] = []

    def start_server(self, port: int = 0, *, has_visitors: bool = True) -> None:
        """Without visitors, one process will do for all the queues."""
        try:
            listener = self._cleanup.enter_context(socket.create_server(("127.0.0.1", port)))
        except (OSError, OverflowError) as error:
            raise BadInput(f"cannot listen on port {port}: {error}") from None
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        create_brokers()
        self._add(Child(["web", str(listener.fileno())], {}, [listener.fileno()]))
        for names in [[name] for name in QUEUES] if has_visitors else [list(QUEUES)]:
            self._add(Child(["worker", *names], {}))

    def start_runners(self, backends: Sequence[str], python: str | None = None) -> list[Runner]:
        """Returns once each has said hello, in service or not, or has ended and is not needed."""
        if not self.url:
            self.start_server(has_visitors=False)
        self.backends.update(backends)
        runners = [self._start_runner(backend, python) for backend in backends]
        attached = Runner.objects.filter(pk__in=[runner.pk for runner in runners]).exclude(seen_at=None)
        deadline = time.monotonic() + _START_SECONDS
        while attached.count() < len(runners) - self._runners_down():
            if time.monotonic() > deadline:
                if not self._needs_runners:
                    break
                raise BadInput(f"the local runners did not attach within {_START_SECONDS} s")
            self.keep_running()
            time.sleep(0.1)
        return list(attached)

    def keep_running(self) -> None:
        for child in self._children:
            child.keep_running()

    def wind_down(self) -> None:
        """Runners first, since they hand their runs back to the web process."""
        deadline = time.monotonic() + _GRACE_SECONDS
        for roles in (["runner"], ["web", "worker"]):
            children = [child for child in self._children if child.role in roles]
            for child in children:
                child.ask_to_stop()
            for child in children:
                child.wait(deadline)

    def _runners_down(self) -> int:
        return sum(isinstance(child, DispensableRunner) and child.is_down for child in self._children)

    def _start_runner(self, backend: str, python: str | None) -> Runner:
        names = itertools.chain([f"local-{backend}"], (f"local-{backend}-{n}" for n in itertools.count(2)))
        name, lock = next((name, lock) for name in names if (lock := _hold(name)))
        self._cleanup.enter_context(lock)
        runner, _ = Runner.objects.get_or_create(name=name)
        self._cleanup.callback(_retire, runner)
        env = {
            **{f"OPWATCH_{name}": "" for name in _SERVERS_SECRETS},
            "OPWATCH_RUNNER_TOKEN": runner.issue_token(),
            "OPWATCH_RUNNER_LOG_LEVEL": os.environ.get("OPWATCH_RUNNER_LOG_LEVEL", "WARNING"),
            "no_proxy": ",".join(
                filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"])
            ),
        }
        if python:
            env |= {"OPWATCH_RUNNER_PYTHON": python, "OPWATCH_RUNNER_PYTHONS": "{}"}
        arguments = ["runner", "--url", self.url, "--backend", backend]
        self._add(Child(arguments, env) if self._needs_runners else DispensableRunner(runner, arguments, env))
        return runner

    def _add(self, child: Child) -> None:
        self._children.append(child)
        self._cleanup.callback(child.stop)


@contextmanager
def embedded(*, needs_runners: bool = True) -> Iterator[Embedded]:
    """A command that `needs_runners` ends with one that cannot go on, or it would wait for ever."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _release_orphans()
    with ExitStack() as cleanup:
        yield Embedded(cleanup, needs_runners=needs_runners)


def _retire(runner: Runner) -> None:
    if Runner.objects.filter(pk=runner.pk).exists():  # an admin may have deleted it
        leases.revoke(runner, "The local runner was stopped.")


def _hold(name: str) -> IO[str] | None:
    """The lock that shows a local runner's name to be in use, if it was free."""
    folder = settings.OPWATCH_HOME / "local-runners"
    folder.mkdir(exist_ok=True)
    lock: IO[str] = (folder / name).open("w")
    if try_lock(lock):
        return lock
    lock.close()
    return None


def _release_orphans() -> None:
    """Requeue the runs of local runners whose command was killed, without waiting for their leases."""
    names = [path.name for path in settings.OPWATCH_HOME.glob("local-runners/*")]
    for runner in Runner.objects.filter(name__in=names).exclude(token_digest=""):
        if lock := _hold(runner.name):
            with lock:
                leases.revoke(runner, "The local runner was killed.")


def create_brokers() -> None:
    """kombu makes its tables and queues on first use, and processes that start together race to."""
    for url, queue in (
        *((settings.OPWATCH_BROKER_URL, queue.on_broker) for queue in QUEUES.values()),
        (settings.OPWATCH_RUNNER_BROKER_URL, broker.queue_name("cpu")),
    ):
        if broker.is_sqlite(url):
            with broker.connect(url).connection_for_write() as connection:
                connection.SimpleQueue(queue).close()
