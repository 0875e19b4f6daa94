"""This host's runners, which call the server's routes in this process: nothing listens on a port."""

from collections.abc import Collection
from uuid import UUID

import httpx
from django.core.handlers.wsgi import WSGIHandler
from pydantic import ValidationError

from dashboard.ingest.survey import Progress
from dashboard.models import Attempt, Runner
from dashboard.queue import attempts
from opcheck.core.errors import BadInput
from runner import protocol, retention
from runner.client import Server
from runner.host import Host
from runner.settings import RunnerSettings

_URL = "http://localhost"


class _OwnServer(Server):
    def __init__(self, token: str, head: str, progress: Progress) -> None:
        super().__init__(_URL, token, httpx.WSGITransport(WSGIHandler()))
        self._head, self._progress, self._doing = head, progress, ""

    def claim(self, architecture: str) -> protocol.Job | None:
        if job := super().claim(architecture):
            side = "the change" if job.revision.commit == self._head else job.revision.commit[:10]
            cases = "Repeats" if job.selection.ids else f"The {job.selection.tier} tier"
            self._doing = f"{'Recording calls' if job.recording else cases} at {side}, {job.recipe.backend}"
            self._progress(f"Preparing {side}", 0, 0)
        return job

    def renew(self, lease: UUID, progress: protocol.Progress) -> None:
        super().renew(lease, progress)
        if progress.total:
            self._progress(self._doing, progress.done, progress.total)


class LocalRunners:
    def __init__(
        self,
        backends: Collection[str],
        python: str | None,
        sandbox: str | None,
        head: str,
        progress: Progress,
    ) -> None:
        Runner.objects.update(seen_at=None)  # an earlier check's, perhaps with another interpreter
        self._hosts = []
        for backend in backends:
            token = Runner.objects.get_or_create(name=backend)[0].issue_token()
            host = Host(_settings(token=token, backend=backend, python=python, sandbox=sandbox))
            host.server = _OwnServer(token, head, progress)
            host.hello()
            retention.remove_old(host.settings)
            self._hosts.append(host)
        _refuse_faults()

    def work(self) -> None:
        """Until the queue is empty. What a server would wait for, such as a wheel, ends its run here."""
        ended = Attempt.objects.exclude(ended_at=None)
        while True:
            before = ended.count()
            for host in self._hosts:
                host.work()
            _refuse_faults()
            for attempt in Attempt.objects.queue().exclude(problem="").light():
                attempts.end(attempt, Attempt.State.BROKEN, attempt.problem)
            if ended.count() == before:
                return


def _settings(**given: str | None) -> RunnerSettings:
    """One run at a time, which has all the cores."""
    fixed = {"url": _URL, "jobs": 1, "pythons": {}, "alive_file": None}
    try:
        return RunnerSettings(**fixed, **{key: value for key, value in given.items() if value})  # type: ignore[arg-type]
    except ValidationError as error:
        mistake = error.errors()[0]
        raise BadInput(f"the runner's setting {mistake['loc'][0]}: {mistake['msg']}") from None


def _refuse_faults() -> None:
    if runner := Runner.objects.exclude(seen_at=None).exclude(fault="").first():
        raise BadInput(f"this host cannot run the {runner.backend} cases: {runner.fault}")
