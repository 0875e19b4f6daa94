"""Keeps a framework's processes from outliving the run."""

import contextlib
import ctypes
import os
import select
import signal
import sys
import threading
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def fork_worker() -> None:
    """Return in a new process. This one stays to kill it, and all it started, once standard input closes.

    The pipe closes however the parent ends, and a process of its own notices even when the worker is stuck
    in native code.
    """
    if sys.platform == "linux":
        # Orphans come here and not to init, even those that left the process group.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    worker = os.fork()
    if not worker:
        return
    threading.Thread(target=_kill_on_hangup, args=(worker,), daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
    while orphans := _children():
        for orphan in orphans:
            os.kill(orphan, signal.SIGKILL)
            os.waitpid(orphan, 0)
    os._exit(code if code >= 0 else 128 - code)


def _kill_on_hangup(worker: int) -> None:
    poll = select.poll()
    poll.register(0, select.POLLHUP)
    poll.poll()
    with contextlib.suppress(ProcessLookupError):
        os.kill(worker, signal.SIGKILL)


def _children() -> list[int]:
    """From each process's `stat`, since not every kernel is built with /proc/PID/task/TID/children."""
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(stat.parent.name))
    return children
