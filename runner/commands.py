"""Build and install commands: limited in time and output, and never outliving the runner."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TextIO

from opcheck.core.errors import Stopped

_CHUNK = 1 << 16
_KEPT_BYTES = 400_000  # of the end, where a build says what went wrong
# Standard input is a pipe that only the runner holds. When it closes, the whole group is killed.
_LIFELINE = 'exec 3<&0; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'


class CommandFailed(Exception):
    """The message completes "The build …"."""


def run_command(
    command: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    seconds: float,
    log: TextIO,
    stop: threading.Event,
) -> None:
    output, written = os.pipe()
    tail = bytearray()
    reader = threading.Thread(target=_keep_tail, args=[output, tail], daemon=True)
    reader.start()
    with (
        os.fdopen(written, "wb") as sink,
        subprocess.Popen(
            ["/bin/sh", "-c", _LIFELINE, "sh", *command],
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=sink,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process,
    ):
        sink.close()
        deadline = time.monotonic() + seconds
        try:
            while process.poll() is None:
                if stop.wait(0.05):
                    raise Stopped
                if time.monotonic() > deadline:
                    raise CommandFailed(f"took more than {seconds:g} s")
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            reader.join(2)  # a daemon that the command started may hold the pipe open
            log.write(bytes(tail).decode(errors="replace"))
    if process.returncode:
        raise CommandFailed(f"failed with status {process.returncode}")


def _keep_tail(descriptor: int, tail: bytearray) -> None:
    with os.fdopen(descriptor, "rb", buffering=0) as output:
        while chunk := output.read(_CHUNK):
            tail += chunk
            del tail[:-_KEPT_BYTES]
