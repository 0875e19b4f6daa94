"""Doing one job on another core. A process pool takes longer to import than the job takes."""

import os
import pickle
import signal
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def in_child(job: Callable[[], T]) -> Callable[[], T]:
    """Gives a function that waits for the result. Call it before any thread is started."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.close(reading)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            with os.fdopen(writing, "wb") as pipe:
                pipe.write(pickle.dumps(job()))
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)

    def result() -> T:
        with os.fdopen(reading, "rb") as pipe:
            sent = pipe.read()
        # If it failed, it fails again here, where the error can be shown.
        outcome: T = job() if os.waitpid(child, 0)[1] else pickle.loads(sent)
        return outcome

    return result
