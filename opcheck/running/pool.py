"""Spreads a run over several processes, each with its own oracle and its own process of the framework.

Both ends are this package, so messages are pickled. What a framework sends never is.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple, TextIO

from opcheck.core.errors import BadInput, Stopped
from opcheck.core.report import CaseResult
from opcheck.core.selection import Selection
from opcheck.gpu.own_process import own_process
from opcheck.running.child import GRACE_SECONDS, POLL_SECONDS, Log
from opcheck.running.launch import Launch
from opcheck.suite import AnyCase

# Few enough that the workers end together, and enough to pay for listing the op's cases again.
BATCH = 250
# The workers fill the cores, and a thread of the oracle's BLAS that waits for one spins.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}


class Loaded(NamedTuple):
    version: str
    path: str
    inherited: tuple[str, ...]
    lacks: frozenset[str]


def batches(cases: Sequence[AnyCase]) -> list[tuple[str, ...]]:
    by_op = ([case.id for case in own] for _, own in groupby(cases, lambda case: case.op.name))
    return [tuple(ids[at : at + BATCH]) for ids in by_op for at in range(0, len(ids), BATCH)]


class Pool:
    def __init__(self, workers: list[Connection], log: TextIO | None, stop: threading.Event) -> None:
        self.workers, self.log, self.stop = workers, Log(log), stop
        for each in workers:
            self.loaded: Loaded = self._receive([each])[1]

    def results(self, cases: Sequence[AnyCase]) -> Iterator[CaseResult]:
        """As they come."""
        waiting, idle = batches(cases)[::-1], list(self.workers)
        busy: list[Connection] = []
        while waiting or busy:
            while waiting and idle:
                busy.append(idle.pop())
                busy[-1].send(waiting.pop())
            worker, result = self._receive(busy)
            if result:
                yield result
            else:
                busy.remove(worker)
                idle.append(worker)

    def _receive(self, workers: list[Connection]) -> tuple[Connection, Any]:
        while not self.stop.is_set():
            ready = wait(workers, POLL_SECONDS)
            for worker in (each for each in workers if each in ready):
                try:
                    output, message = worker.recv()
                except (EOFError, OSError) as error:
                    raise BadInput("One of opcheck's own processes died, as when memory runs out.") from error
                self.log.write(output.encode(errors="replace"))
                if isinstance(message, Exception):
                    raise message
                return worker, message
        raise Stopped


@contextmanager
def open_pool(
    launch: Launch, selection: Selection, jobs: int, log: TextIO | None, stop: threading.Event | None
) -> Iterator[Pool]:
    with ExitStack() as stack:
        # The grace lets each stop its framework and clear its folder.
        workers = [
            stack.enter_context(
                own_process(["-m", "opcheck.running.worker"], ONE_THREAD, grace=2 * GRACE_SECONDS)
            )
            for _ in range(jobs)
        ]
        for each in workers:
            each.send((launch, selection))
        yield Pool(workers, log, stop or threading.Event())
