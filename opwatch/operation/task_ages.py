"""How long the server's own tasks have waited.

The scheduler sends a pulse through each queue. Whatever was sent before the last pulse to arrive has been
begun, so the rest is no older than that one. This holds on any broker, and when a process is gone.
"""

import math
import os
import time
from pathlib import Path

from django.conf import settings

from opwatch.queues import PULSE_SECONDS, QUEUES, Queue


def note_pulse(queue: Queue, sent_at: float) -> None:
    file = _file(queue)
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        file.touch()
    os.utime(file, (sent_at, sent_at))  # which a full disk allows too


def ages() -> dict[Queue, float]:
    """In seconds. Infinite where no pulse has ever arrived."""
    return {queue: _age(queue) for queue in QUEUES.values()}


def _age(queue: Queue) -> float:
    try:
        return max(0, time.time() - _file(queue).stat().st_mtime - PULSE_SECONDS)
    except FileNotFoundError:
        return math.inf


def _file(queue: Queue) -> Path:
    return settings.OPWATCH_HOME / "pulses" / queue.name
