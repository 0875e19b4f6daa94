"""How long the server's own tasks have waited.

The scheduler sends a pulse through each queue. Whatever was sent before the last pulse to arrive has been
begun, so the rest is no older than that one. This holds on any broker, and when a process is gone.
"""

import math
import os
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Min

from dashboard.on_demand.models import Job
from opwatch.queues import PULSE_SECONDS, QUEUES, VISITORS, Queue


def note_pulse(queue: Queue, sent_at: float) -> None:
    file = _file(queue)
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        file.touch()
    os.utime(file, (sent_at, sent_at))  # which a full disk allows too


def ages() -> dict[Queue, float]:
    """In seconds. Infinite where no pulse has ever arrived."""
    found = {queue: _age(queue) for queue in QUEUES.values()}
    with suppress(DatabaseError):  # a probe says so itself
        # Visitors' jobs wait in the database, and a pulse passes them.
        if oldest := Job.objects.waiting().aggregate(at=Min("asked_at"))["at"]:
            found[VISITORS] = max(found[VISITORS], time.time() - oldest.timestamp())
    return found


def _age(queue: Queue) -> float:
    try:
        return max(0, time.time() - _file(queue).stat().st_mtime - PULSE_SECONDS)
    except FileNotFoundError:
        return math.inf


def _file(queue: Queue) -> Path:
    return settings.OPWATCH_HOME / "pulses" / queue.name
