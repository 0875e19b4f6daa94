"""Commands whose results are kept in a folder, so that a run can be cut off anywhere and resumed."""

import contextlib
import json
import math
import os
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path

from opcheck.gpu.cache import publish

ROOT = Path(__file__).parents[2]


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Step:
    """`read` makes a status and a line of the exit status and the output. An `obstacle` skips the step."""

    stage: str
    name: str
    command: tuple[str, ...]
    read: Callable[[int, str], tuple[Status, str]]
    obstacle: Callable[[], str] = str

    def __str__(self):
        return f"{self.stage}/{self.name}"


@dataclass(frozen=True)
class Result:
    status: Status
    summary: str
    seconds: float


class Journal:
    """A result counts only for the `host`, which names the GPU and the code, and the command that gave it."""

    def __init__(self, folder, host, seconds=math.inf):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.host, self.deadline = folder, host, time.monotonic() + seconds

    def result(self, step):
        if not (path := self._file(step, "result")).exists():
            return None
        kept = json.loads(path.read_bytes())
        return Result(**kept["result"]) if kept["of"] == [self.host, *step.command] else None

    def output(self, step):
        return self._file(step, "out").read_text("utf-8", "replace")

    def run(self, steps, again=False):
        """Yields each new result once it is on disk. A skipped step is always tried again."""
        settled = (Status.PASSED,) if again else (Status.PASSED, Status.FAILED)
        for step in steps:
            if (kept := self.result(step)) and kept.status in settled:
                continue
            self._file(step, "result").unlink(missing_ok=True)
            if (result := self._take(step)) is None:
                return
            kept = {"of": [self.host, *step.command], "result": asdict(result)}
            publish(self._file(step, "result"), json.dumps(kept, indent=1).encode())
            yield step, result

    def _take(self, step):
        """None if the time ran out."""
        if (started := time.monotonic()) >= self.deadline:
            return None
        if obstacle := step.obstacle():
            return Result(Status.SKIPPED, obstacle, 0)
        with self._file(step, "out").open("wb") as out, self._file(step, "log").open("wb") as log:
            process = subprocess.Popen(step.command, cwd=ROOT, stdout=out, stderr=log, start_new_session=True)
        try:
            code = process.wait(None if math.isinf(self.deadline) else self.deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            return None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        try:
            status, summary = step.read(code, self.output(step))
        except (ValueError, LookupError):  # it ended before it said anything
            last = self._file(step, "log").read_text("utf-8", "replace").strip().rpartition("\n")[2]
            status, summary = Status.FAILED, last or f"exit status {code}"
        return Result(status, summary, time.monotonic() - started)

    def _file(self, step, kind):
        return self.folder / f"{step.stage}-{step.name}.{kind}"
