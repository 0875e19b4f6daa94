"""Messages to the runners' broker. Losing one only delays a run until the next sweep."""

import functools
import sqlite3
from contextlib import closing
from pathlib import Path

from celery import Celery
from django.conf import settings

from dashboard.models import Runner
from dashboard.queue import leases
from runner import broker


@functools.cache
def _runners_app(url: str) -> Celery:
    return broker.connect(url)


def wake(backend: str) -> None:
    _runners_app(settings.OPWATCH_RUNNER_BROKER_URL).send_task(broker.WAKE, queue=broker.queue_name(backend))


def wake_idle_runners() -> None:
    for runner in Runner.objects.attached():
        idle = max(0, runner.profile.slots - runner.attempts.active().count())
        for _ in range(leases.claimable(runner)[:idle].count()):
            wake(runner.backend)


def prune_consumed() -> None:
    """kombu's SQLite transport only marks a message as consumed."""
    for url in (settings.OPWATCH_BROKER_URL, settings.OPWATCH_RUNNER_BROKER_URL):
        if url.startswith(broker.SQLITE) and (file := Path(url.removeprefix(broker.SQLITE))).exists():
            with closing(sqlite3.connect(file, timeout=30)) as database, database:
                database.execute("DELETE FROM kombu_message WHERE NOT visible")
