"""Holding a lease for as long as its run takes."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from runner.client import LeaseLost, Server, ServerError, TokenRefused
from runner.protocol import Job, Progress

logger = logging.getLogger(__name__)
_LONGEST_PAUSE_SECONDS = 3.0  # progress on the pages, and a cancellation, are no later than this


class Lease:
    """`stop` is set when the run should end early: the lease is gone, or the run is out of time."""

    def __init__(self, server: Server, job: Job) -> None:
        self.server = server
        self.job = job
        self.progress = Progress()
        self.stop = threading.Event()
        self.out_of_time = False
        self._deadline = math.inf

    def allow(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    def count_case(self) -> None:
        self.progress = Progress(done=self.progress.done + 1, total=self.progress.total)

    @contextmanager
    def renewed(self) -> Iterator[None]:
        over = threading.Event()
        threading.Thread(target=self._renew_until, args=[over], daemon=True).start()
        try:
            yield
        finally:
            over.set()

    def _renew_until(self, over: threading.Event) -> None:
        while not over.wait(min(self.job.lease_seconds / 4, _LONGEST_PAUSE_SECONDS)):
            if time.monotonic() > self._deadline:
                self.out_of_time = True
                self.stop.set()
            try:
                self.server.renew(self.job.lease, self.progress)
            except (LeaseLost, TokenRefused):
                self.stop.set()
                return
            except ServerError as error:
                logger.warning("Could not renew the lease: %s", error)
