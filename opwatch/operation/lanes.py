"""Each kind of request takes turns in a lane of its own, so a crowd on the pages holds up only the pages.

A process has many threads, but few are in Django at once: more would only fight over the interpreter.
"""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack
from queue import LifoQueue
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from runner import protocol

SIZES = {
    "probes": (2, None),
    "machines": (6, None),
    "files": (2, 32),
    "actions": (3, 32),
    "pages": (3, 128),
}
"""How many requests are served at once, and how many may be in the lane before one is turned away."""

THREADS = 64 + sum(places or 0 for _, places in SIZES.values())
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

    def __init__(self, turns: int, places: int | None) -> None:
        self.places = threading.Semaphore(places or THREADS)
        self._turns = LifoQueue[BaseDatabaseWrapper]()
        self._next_in_line = threading.Lock()
        for _ in range(turns):
            connection = connections.create_connection(DEFAULT_DB_ALIAS)
            connection.inc_thread_sharing()
            self._turns.put(connection)

    def take_turn(self) -> None:
        with self._next_in_line:  # or a newcomer could take the turn that the first in line was woken for
            connections[DEFAULT_DB_ALIAS] = self._turns.get()

    def end_turn(self) -> None:
        connection = connections[DEFAULT_DB_ALIAS]
        del connections[DEFAULT_DB_ALIAS]
        self._turns.put(connection)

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
        self._lanes = {name: Lane(*size) for name, size in SIZES.items()}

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
