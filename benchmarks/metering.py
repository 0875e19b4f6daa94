"""What a piece of the server's work costs, in terms that other work on the machine hardly changes."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.db import connection


def cpu_clock() -> Callable[[], float]:
    """Seconds of this process, and of the PostgreSQL process on this host that serves its connection."""
    if connection.vendor != "postgresql":
        return time.process_time
    connection.ensure_connection()
    nanoseconds = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")
    return lambda: time.process_time() + int(nanoseconds.read_text().split()[0]) / 1e9


@contextmanager
def counted_queries() -> Iterator[list[str]]:
    sent: list[str] = []

    def note(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        sent.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        yield sent
