"""A GPU held by a process of its own.

A runner's threads each need another GPU, CUDA reads its choice of device once a process, and a fault in a
kernel ruins the context for good. Both ends are this package, so messages are pickled.
"""

import mmap
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, cast

import numpy as np

from opcheck.core.dtypes import Array
from opcheck.core.errors import Stopped
from opcheck.gpu import tuning
from opcheck.gpu.cupy_driver import CupyDriver
from opcheck.gpu.device import Bound, Copy, Device, DeviceError
from opcheck.gpu.own_process import own_process
from opcheck.gpu.target import BACKENDS, Target
from opcheck.running.window import Window

# The first launch from a source compiles it.
ANSWER_SECONDS = 600
POLL_SECONDS = 0.1


class RemoteDriver:
    """Arrays that lie in `window` are not copied on their way."""

    def __init__(self, connection: Connection, window: Window, stop: threading.Event) -> None:
        self.connection, self.window, self.stop = connection, window, stop

    def describe(self) -> Target:
        return cast(Target, self._ask("describe"))

    def free_bytes(self) -> int:
        return int(self._ask("free_bytes"))

    def allocate(self, size: int) -> int:
        return int(self._ask("allocate", size))

    def release(self) -> None:
        self._ask("release")

    def upload(self, address: int, data: Array) -> None:
        self._ask("upload", address, self.window.locate(data) or data)

    def download(self, address: int, into: Array) -> None:
        if place := self.window.locate(into):
            self._ask("download", address, place)
        else:
            into[:] = self._ask("fetch", address, into.nbytes)

    def run(self, steps: Sequence[Bound | Copy]) -> None:
        self._ask("run", steps)

    def time(self, steps: Sequence[Bound | Copy], repeats: int) -> list[float]:
        return list(self._ask("time", steps, repeats))

    def _ask(self, *request: object) -> Any:
        deadline = time.monotonic() + ANSWER_SECONDS
        try:
            self.connection.send(request)
            while not self.connection.poll(POLL_SECONDS):
                if self.stop.is_set():
                    raise Stopped
                if time.monotonic() > deadline:
                    raise DeviceError(f"the GPU did not answer within {ANSWER_SECONDS} s")
            reply = self.connection.recv()
        except (EOFError, OSError) as error:
            raise DeviceError("the process that holds the GPU died") from error
        if isinstance(reply, DeviceError):
            raise reply
        return reply


@contextmanager
def open_device(
    backend: str, env: Mapping[str, str], window: Window | None = None, stop: threading.Event | None = None
) -> Iterator[Device]:
    """Of `env`, which is meant for a framework, only the choice of a device is taken."""
    if backend not in BACKENDS:
        raise DeviceError(f"there are no reference kernels for {backend}")
    window = window or Window(mmap.PAGESIZE)
    chosen = {name: value for name, value in env.items() if name.endswith("_VISIBLE_DEVICES")}
    code = f"import sys, {__name__} as m; m.serve({backend!r}, int(sys.argv[1]), {window.fileno()})"
    with own_process(["-c", code], chosen, [window.fileno()]) as connection:
        device = Device(RemoteDriver(connection, window, stop or threading.Event()))
        yield device.planning(tuning.load(device.target.architecture))


def serve(backend: str, channel: int, memory: int) -> None:
    connection = Connection(channel)
    window = np.frombuffer(mmap.mmap(memory, 0), np.uint8)
    driver = None
    with suppress(EOFError, ConnectionError):
        while True:
            method, *arguments = connection.recv()
            try:
                driver = driver or CupyDriver(backend)
                if method == "fetch":
                    reply = np.empty(arguments[1], np.uint8)
                    driver.download(arguments[0], reply)
                else:
                    resolved = (window[each] if isinstance(each, slice) else each for each in arguments)
                    reply = getattr(driver, method)(*resolved)
            except Exception as error:
                cause = error if isinstance(error, DeviceError) else f"{type(error).__name__}: {error}"
                connection.send(DeviceError(str(cause)[:2000]))
            else:
                connection.send(reply)
