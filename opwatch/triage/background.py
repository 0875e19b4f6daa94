"""Starting a job now, and taking its result later."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def in_background(job: Callable[[], T]) -> Callable[[], T]:
    """Gives a function that waits for the result."""
    pool = ThreadPoolExecutor(1)
    started = pool.submit(job)
    pool.shutdown(wait=False)
    return started.result
