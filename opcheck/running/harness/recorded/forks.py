"""Serves requests from forks of a process that has only loaded the framework.

A crash then costs a fork and not an import, and a heap that one call has spoilt meets no later call.
"""

import gc
import os
import resource
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

RETIRED = 113
# A NaN that is taken for a size must not fill the host's memory.
ROOM = 2**30


class Forks:
    def __init__(self, is_safe: bool) -> None:
        self.is_safe, self.is_fork, self.used = is_safe, False, 0

    def renew(self, warm_up: Callable[[], None]) -> dict[str, Any]:
        """Returns in a new fork, with the reply to this request, or to the one that killed the last fork."""
        if self.is_fork:
            os._exit(RETIRED)
        warm_up()
        # Only the thread that forks lives on, and a lock that another held would stay locked.
        threads = len(list(Path("/proc/self/task").glob("*")))
        if not threads or (threads > 1 and not self.is_safe):
            return {}
        self.used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        # Or each fork's first collection would write to, and so copy, the pages of every object.
        gc.freeze()
        reply: dict[str, Any] = {"forks": True}
        while fork := os.fork():
            code = os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1])
            how = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"
            reply = (
                {"forks": True} if code == RETIRED else {"status": "crash", "message": f"The process {how}"}
            )
        self.is_fork = True
        return reply

    def make_room(self, size: int) -> None:
        """Let a fork's memory grow by ROOM and `size` bytes."""
        if self.is_fork:
            hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
            soft = self.used + ROOM + size
            resource.setrlimit(resource.RLIMIT_DATA, (soft if hard < 0 else min(soft, hard), hard))
