"""The process that holds a framework, as the parent sees it. Nothing that it sends is trusted."""

import codecs
import contextlib
import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, TextIO, cast

from opcheck.core.dtypes import Array, from_wire, to_wire
from opcheck.core.errors import BadInput, Stopped
from opcheck.core.report import Status
from opcheck.running.harness import wire

MAX_LOG = 2**20
CHUNK = 2**20
POLL_SECONDS = 0.1
GRACE_SECONDS = 5


class Lost(Exception):
    """The child crashed or hung."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


class Log:
    """The output of a run's children, up to MAX_LOG characters."""

    def __init__(self, stream: TextIO | None) -> None:
        self.stream, self.room, self.tail = stream, MAX_LOG, ""
        self.watcher: Callable[[str], None] | None = None
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def write(self, data: bytes) -> None:
        text = self.decoder.decode(data)
        self.tail = (self.tail + text)[-2000:]
        if self.watcher:
            self.watcher(text)
        if self.stream and self.room > 0:
            self.stream.write(text[: self.room])
            self.room -= len(text)
            if self.room <= 0:
                self.stream.write(f"\n[output after the first {MAX_LOG} characters is dropped]\n")


class Child:
    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        env: Mapping[str, str],
        log: Log,
        stop: threading.Event,
        descriptors: Sequence[int] = (),
    ) -> None:
        pipe = subprocess.PIPE
        try:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env=env,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                start_new_session=True,
                pass_fds=descriptors,
            )
        except OSError as error:
            raise BadInput(f"Cannot run {command[0]}: {error.strerror}.") from error
        self.requests, self.replies, self.output = (
            cast(IO[bytes], each) for each in (self.process.stdin, self.process.stdout, self.process.stderr)
        )
        for each in (self.requests, self.replies, self.output):
            os.set_blocking(each.fileno(), False)
        self.log, self.stop = log, stop
        self.selector = selectors.PollSelector()
        self.selector.register(self.output, selectors.EVENT_READ)
        self.allow(0)

    def allow(self, seconds: float) -> None:
        """Set the time for all that follows, until the next call."""
        self.seconds, self.deadline = seconds, time.monotonic() + seconds

    def await_greeting(self) -> None:
        seen = bytearray()
        while not seen.endswith(wire.GREETING):
            seen = seen[-len(wire.GREETING) :] + self._read(1)

    def send(self, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        for part in wire.pack(header, {name: to_wire(array) for name, array in arrays.items()}):
            rest = memoryview(part)
            while rest:
                self._wait(self.requests, selectors.EVENT_WRITE)
                try:
                    rest = rest[os.write(self.requests.fileno(), rest[:CHUNK]) :]
                except BrokenPipeError:
                    raise self._crashed() from None

    def receive(self, limit: int) -> tuple[dict[str, Any], dict[str, Array]]:
        try:
            header, arrays = wire.unpack(self._read, limit)
        except ValueError as error:
            raise Lost(Status.CRASH, f"The process sent {error}") from error
        return header, {name: from_wire(array) for name, array in arrays.items()}

    def close(self) -> None:
        if self.requests.closed:
            return
        # The harness's supervisor takes this as the sign to kill every descendant, in the group or not.
        self.requests.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(4 * POLL_SECONDS if self.stop.is_set() else GRACE_SECONDS)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        with contextlib.suppress(BlockingIOError):
            self.log.write(os.read(self.output.fileno(), CHUNK))
        self.replies.close()
        self.output.close()

    def _read(self, size: int) -> bytearray:
        buffer = bytearray(size)
        rest = memoryview(buffer)
        while rest:
            self._wait(self.replies, selectors.EVENT_READ)
            if not (count := os.readv(self.replies.fileno(), [rest])):
                raise self._crashed()
            rest = rest[count:]
        return buffer

    def _wait(self, pipe: IO[bytes], event: int) -> None:
        """Pass the child's output on until `pipe` is ready."""
        self.selector.register(pipe, event)
        try:
            while not self.stop.is_set():
                ready = [key.fileobj for key, _ in self.selector.select(POLL_SECONDS)]
                if self.output in ready:
                    if data := os.read(self.output.fileno(), CHUNK):
                        self.log.write(data)
                    else:
                        self.selector.unregister(self.output)
                if pipe in ready:
                    return
                if time.monotonic() > self.deadline:
                    raise Lost(Status.TIMEOUT, f"No answer within {self.seconds:g} s")
            raise Stopped
        finally:
            self.selector.unregister(pipe)

    def _crashed(self) -> Lost:
        self.close()
        code = self.process.returncode
        number = -code if code < 0 else code - 128
        if number in list(signal.Signals):
            return Lost(Status.CRASH, f"The process was killed by {signal.Signals(number).name}")
        return Lost(Status.CRASH, f"The process exited with status {code}")
