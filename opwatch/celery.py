"""The server's Celery app. Runners have an app, and a broker, of their own."""

import logging
import os
import sys
import time
from typing import Any

from celery import Celery, Task
from celery.signals import before_task_publish
from django.conf import settings
from django.db import InterfaceError, OperationalError, close_old_connections
from kombu.exceptions import OperationalError as BrokerError

from opwatch.queues import PULSE_SECONDS, QUEUES, ROUTES
from runner.broker import broker_options

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "opwatch.settings")
# Django's checks would have a worker import every view as it starts, which most tasks never need.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
logger = logging.getLogger(__name__)


class ServerTask(Task):  # type: ignore[type-arg]
    """Tried again after a deadlock or a lost connection, and after nothing else."""

    autoretry_for = (OperationalError, InterfaceError)
    max_retries = 4
    retry_backoff = True

    def delay(self, *args: Any, **kwargs: Any) -> Any:
        """Its cause is stored already, and a sweep will find that: a broker that is away fails no request."""
        try:
            return super().delay(*args, **kwargs)
        except BrokerError as error:
            logger.warning("Could not send %s: %s", self.name, error)
            return None

    def before_start(self, *_: Any) -> None:
        if not self.request.is_eager:
            close_old_connections()


app: "Celery[Any]" = Celery("opwatch", task_cls=ServerTask)
app.autodiscover_tasks()
app.conf.update(
    broker_options(settings.OPWATCH_BROKER_URL),
    CELERY_DB_REUSE_MAX=sys.maxsize,  # or Celery would connect anew for each task
    task_routes=ROUTES,
    beat_schedule={
        task: {"task": task, "schedule": seconds, "options": {"expires": 10 * seconds}}
        for task, seconds in [
            ("dashboard.tasks.sweep", settings.OPWATCH_SWEEP_SECONDS),
            ("bot.tasks.sweep", settings.OPWATCH_SWEEP_SECONDS),
            ("opwatch.tasks.tend_broker", settings.OPWATCH_SWEEP_SECONDS),
            ("bot.tasks.poll_all", settings.OPWATCH_POLL_SECONDS),
            ("dashboard.tasks.fetch_watched", settings.OPWATCH_FETCH_SECONDS),
            ("dashboard.tasks.nightly", 600),
            ("opwatch.tasks.remove_old", 3600),
        ]
    }
    | {
        f"pulse of {queue.name}": {
            "task": "opwatch.tasks.pulse",
            "schedule": PULSE_SECONDS,
            "args": [queue.name],
            "options": {"queue": queue.on_broker},
        }
        for queue in QUEUES.values()
    },
)
app.set_default()


@before_task_publish.connect
def _note_the_time(headers: dict[str, object], **_: object) -> None:
    headers["sent_at"] = time.time()
