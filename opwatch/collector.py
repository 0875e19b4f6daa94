"""Keeping Python's garbage collector from walking over all that is imported, again and again."""

import atexit
import gc


def collect_less() -> None:
    """For a process's entry point. The walks at its start and its exit took a quarter of a command's time."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
