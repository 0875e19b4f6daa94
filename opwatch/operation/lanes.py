"""Each kind of request takes turns in a lane of its own, so a crowd on the pages holds up only the pages.

A process has many threads, but few are in Django at once: more would only fight over the interpreter.
"""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack
from queue import LifoQueue
from typing import NamedTuple
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from runner import protocol


class Size(NamedTuple):
    turns: int
    """How many requests may be served at once."""
    places: int | None = None
    """How many may be in the lane before one is turned away."""
    head_start: float = 0
    """For so many seconds the next waits for a request to end. Each at work slows down a runner's."""


SIZES = {
    "probes": Size(2),
    "machines": Size(6),
    "files": Size(2, places=32),
    "actions": Size(3, places=32),
    "pages": Size(3, places=128, head_start=0.2),
}

THREADS = 64 + sum(size.places or 0 for size in SIZES.values())
"""For each place in a lane, and some that only probes, runners and webhooks can get."""

RETRY_SECONDS = 5
_BUSY = json.dumps({"detail": "The server has too many visitors. Try again in a few seconds."}).encode()


def lane_of(method: str, path: str) -> str:
    if path in ("/livez", "/readyz", "/healthz"):
        return "probes"
    if path == "/github/webhook" or path.startswith(f"/{protocol.ROUTE}"):
        return "machines"
    if method not in ("GET", "HEAD") or path == "/metrics":
        return "actions"
    return "files" if path == "/robots.txt" or path.startswith("/static/") else "pages"


class Lane:
    """A turn comes with a connection to the database, or each thread would keep one open."""

    def __init__(self, size: Size) -> None:
        self.places = threading.Semaphore(size.places or THREADS)
        self._head_start = size.head_start
        self._turns = LifoQueue[BaseDatabaseWrapper]()
        self._next_in_line = threading.Lock()
        self._ended: dict[BaseDatabaseWrapper, threading.Event] = {}
        self._latest: threading.Event | None = None
        for _ in range(size.turns):
            connection = connections.create_connection(DEFAULT_DB_ALIAS)
            connection.inc_thread_sharing()
            self._turns.put(connection)

    def take_turn(self) -> None:
        with self._next_in_line:  # or a newcomer could take the turn that the first in line was woken for
            if self._latest:
                self._latest.wait(self._head_start)
            connection = connections[DEFAULT_DB_ALIAS] = self._turns.get()
            self._latest = self._ended[connection] = threading.Event()

    def end_turn(self) -> None:
        connection = connections[DEFAULT_DB_ALIAS]
        del connections[DEFAULT_DB_ALIAS]
        ended = self._ended[connection]
        self._turns.put(connection)  # first, so that the next gets the one that is open
        ended.set()

    def sleep(self, seconds: float) -> None:
        """Others are served meanwhile. Not in a transaction, since the connection goes to them."""
        assert not connections[DEFAULT_DB_ALIAS].in_atomic_block
        self.end_turn()
        time.sleep(seconds)
        self.take_turn()


class Lanes:
    """WSGI middleware."""

    def __init__(self, application: WSGIApplication) -> None:
        self._application = application
        self._lanes = {name: Lane(size) for name, size in SIZES.items()}

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterator[bytes]:
        lane = self._lanes[lane_of(environ["REQUEST_METHOD"], environ.get("PATH_INFO", ""))]
        if not lane.places.acquire(blocking=False):
            headers = {"Content-Type": "application/json", "Retry-After": str(RETRY_SECONDS)}
            start_response("429 Too Many Requests", [*headers.items(), ("Content-Length", str(len(_BUSY)))])
            yield _BUSY
            return
        with ExitStack() as served:
            served.callback(lane.places.release)
            environ["opwatch.sleep"] = lane.sleep
            lane.take_turn()
            try:
                body = self._application(environ, start_response)
            finally:
                lane.end_turn()  # a slow reader keeps its place, and not its turn
            if hasattr(body, "close"):
                served.callback(body.close)
            yield from body
