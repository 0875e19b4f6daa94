"""Messages to the runners' broker. Losing one only delays a run until the next sweep."""

import functools
import logging
import sqlite3
from contextlib import closing
from pathlib import Path

from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError

from dashboard.models import Runner
from dashboard.queue import leases
from runner import broker

logger = logging.getLogger(__name__)
MOST_WAITING = 1000


@functools.cache
def _runners_app(url: str) -> Celery:
    return broker.connect(url)


def wake(backend: str) -> None:
    try:
        app = _runners_app(settings.OPWATCH_RUNNER_BROKER_URL)
        app.send_task(broker.WAKE, queue=broker.queue_name(backend), ignore_result=True)
    except OperationalError as error:
        logger.warning("Could not wake the %s runners: %s", backend, error)


def wake_idle_runners() -> None:
    busy = leases.held_counts()
    for runner in Runner.objects.attached():
        if (idle := runner.profile.slots - busy[runner.pk]) > 0:
            for _ in range(leases.claimable(runner)[:idle].count()):
                wake(runner.backend)


def drop_excess() -> None:
    """Messages pile up on Redis for a backend whose runners do not reach it."""
    if broker.is_redis(url := settings.OPWATCH_RUNNER_BROKER_URL):
        with broker.redis_client(url) as client:
            for queue in client.scan_iter(broker.queue_name("*"), _type="list"):
                client.ltrim(queue, 0, MOST_WAITING - 1)


def prune_consumed() -> None:
    """kombu's SQLite transport only marks a message as consumed."""
    for url in (settings.OPWATCH_BROKER_URL, settings.OPWATCH_RUNNER_BROKER_URL):
        if broker.is_sqlite(url) and (file := Path(url.removeprefix(broker.SQLITE))).exists():
            with closing(sqlite3.connect(file, timeout=30)) as database, database:
                database.execute("DELETE FROM kombu_message WHERE NOT visible")
