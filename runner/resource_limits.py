"""Runs a command and ends it when its processes, together, use too much.

A program of its own, outside the sandbox, that imports only the standard library:
`python resource_limits.py LIMITS_AS_JSON COMMAND...`. It watches /proc, as a runner may have no cgroup.
"""

import contextlib
import json
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

POLL_SECONDS = 0.1


class Limits(TypedDict):
    processes: int
    memory: int
    disk: int
    output: int
    folders: list[str]
    """Where the command can write."""
    verdict_file: str
    """Gets the limit that was passed. The command cannot reach it."""


def family(pid: int) -> Iterator[int]:
    waiting = [pid]
    while waiting:
        yield (pid := waiting.pop())
        with contextlib.suppress(OSError):  # it has just ended
            for task in Path(f"/proc/{pid}/task").iterdir():
                waiting += map(int, (task / "children").read_text().split())


def resident_bytes(pid: int) -> int:
    with contextlib.suppress(OSError):
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()
    return 0


def disk_bytes(folders: list[str]) -> int:
    total = 0
    for folder in folders:
        for parent, subfolders, files in os.walk(folder):
            for name in (*subfolders, *files):
                with contextlib.suppress(OSError):
                    total += max(512 * os.lstat(f"{parent}/{name}").st_blocks, 4096)  # inodes run out too
    return total


class Warden:
    def __init__(self, limits: Limits, command: list[str]) -> None:
        self.limits, self.printed, self.runner = limits, 0, os.getppid()
        self.disk_at_start = disk_bytes(limits["folders"])
        self.next_walk = 0.0
        # The large tier's shared memory comes as an inherited descriptor.
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, close_fds=False)

    def pass_output_on(self) -> None:
        assert self.process.stderr
        while chunk := os.read(self.process.stderr.fileno(), 1 << 16):
            self.printed += len(chunk)
            sys.stderr.buffer.write(chunk)
            sys.stderr.buffer.flush()

    def excess(self) -> str:
        limits, pids = self.limits, list(family(self.process.pid))
        if len(pids) > limits["processes"]:
            return f"{limits['processes']} processes"
        if sum(map(resident_bytes, pids)) > limits["memory"]:
            return f"{limits['memory'] >> 20} MiB of memory"
        if self.printed > limits["output"]:
            return f"{limits['output'] >> 20} MiB of output"
        if (started := time.monotonic()) >= self.next_walk:
            if disk_bytes(limits["folders"]) - self.disk_at_start > limits["disk"]:
                return f"{limits['disk'] >> 20} MiB of disk"
            self.next_walk = started + 10 * (time.monotonic() - started)  # a build's tree takes seconds
        return ""

    def watch(self) -> int:
        output = threading.Thread(target=self.pass_output_on, daemon=True)
        output.start()
        while self.process.poll() is None:
            if excess := self.excess():
                Path(self.limits["verdict_file"]).write_text(excess)
            if excess or os.getppid() != self.runner:
                for pid in list(family(self.process.pid)):
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(POLL_SECONDS)
        output.join(1)
        status = self.process.returncode
        return 128 - status if status < 0 else status


if __name__ == "__main__":
    os._exit(Warden(json.loads(sys.argv[1]), sys.argv[2:]).watch())
