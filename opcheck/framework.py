"""A framework that cases can be run on. Its process is started again whenever one takes it down."""

import json
import math
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from opcheck import harness
from opcheck.adapter import find_adapter
from opcheck.case import Case
from opcheck.child import Child, Log, Lost
from opcheck.dtypes import Array
from opcheck.errors import BadInput
from opcheck.expectation import Finding
from opcheck.launch import Launch, environment
from opcheck.report import Status

HARNESS = "_opcheck_harness"
# A short limit on a case must not make a slow import look like a hang.
MIN_IMPORT_SECONDS = 10
RAISED = (Status.ERROR, Status.UNSUPPORTED, Status.SKIPPED)


class ImportFailed(Exception):
    """The framework raised, crashed or hung while it was imported."""


class Framework:
    def __init__(self, launch: Launch, folder: Path, log: TextIO | None, stop: threading.Event) -> None:
        self.launch, self.folder, self.log, self.stop = launch, folder, Log(log), stop
        self.command = _stage(launch, folder)
        self.child: Child | None = None
        self.version = self.path = ""

    def start(self) -> Child:
        launch = self.launch
        self.log.tail = ""
        child = self.child = Child(
            self.command, self.folder, environment(launch, self.folder), self.log, self.stop
        )
        child.allow(max(2 * launch.case_timeout, MIN_IMPORT_SECONDS))
        try:
            child.await_greeting()
        except Lost as lost:
            last = self.log.tail.strip().rpartition("\n")[2] or lost
            raise BadInput(
                f"{self.command[0]} did not start the harness (Python 3.10 or later): {last}"
            ) from lost
        try:
            hello, _ = child.receive(limit=0)
        except Lost as lost:
            raise ImportFailed(f"{self.log.tail}\n{lost} during the import".strip()) from lost
        if "bad_input" in hello:
            raise BadInput(str(hello["bad_input"]))
        if "import_error" in hello:
            self.log.write(f"{hello['import_error']}\n".encode(errors="replace"))
            raise ImportFailed(_text(hello["import_error"]))
        self.version, self.path = _text(hello.get("version", "")), _text(hello.get("path", ""))
        return child

    def call(self, case: Case, inputs: Mapping[str, Array]) -> dict[str, Array] | Finding:
        """The op's outputs, or why there are none."""
        child = self.child or self.start()
        child.allow(self.launch.case_timeout)
        elements = math.prod(case.setup.shape) + sum(array.size for array in inputs.values())
        try:
            child.send(request(case), inputs)
            reply, outputs = child.receive(limit=2**26 + 256 * elements)
        except Lost as lost:
            self.close()
            self.log.write(f"{case.id}: {lost}\n".encode())
            return Finding(lost.status, str(lost))
        if reply.get("status") in RAISED:
            return Finding(Status(reply["status"]), _text(reply.get("message", "")))
        return outputs

    def close(self) -> None:
        if self.child:
            self.child.close()
            self.child = None


@contextmanager
def open_framework(
    launch: Launch, log: TextIO | None = None, stop: threading.Event | None = None
) -> Iterator[Framework]:
    try:
        for needed in filter(None, (launch.folder, launch.cache)):
            needed.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(
            prefix="opcheck-", dir=launch.folder, ignore_cleanup_errors=True
        )
    except OSError as error:
        raise BadInput(f"Cannot write to {error.filename}: {error.strerror}.") from error
    with scratch as folder:
        framework = Framework(launch, Path(folder).absolute(), log, stop or threading.Event())
        try:
            framework.start()
            yield framework
        finally:
            framework.close()


def request(case: Case) -> dict[str, Any]:
    return {
        "id": case.id,
        "op": case.op.name,
        "attributes": case.attributes,
        "views": {operand.name: operand.view for operand in case.operands()},
        "absent": sorted(case.setup.absent),
        "differentiated": case.differentiated,
        "twice": case.setup.twice,
        "reread": case.setup.reread,
    }


def _stage(launch: Launch, folder: Path) -> list[str]:
    """Copy the harness and the adapter into `folder`, and return the command that runs them."""
    adapter = find_adapter(launch.target)
    if launch.mode not in adapter.modes:
        raise BadInput(f"{launch.target} has no mode {launch.mode!r}, only {', '.join(adapter.modes)}.")
    if not (python := shutil.which(launch.python, path=environment(launch, folder).get("PATH"))):
        raise BadInput(f"No interpreter at {launch.python}.")
    if missing := [path for path in launch.paths if not path.exists()]:
        raise BadInput(f"No such path: {missing[0]}")
    shutil.copytree(
        Path(harness.__file__).parent, folder / HARNESS, ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("home", "tmp"):
        (folder / name).mkdir()
    copies = [folder / f"adapter-{number}.py" for number in range(len(adapter.sources))]
    for copy, source in zip(copies, adapter.sources, strict=True):
        copy.write_text(source, encoding="utf-8")
    settings = {
        "paths": [str(path.absolute()) for path in launch.paths],
        "packages": adapter.packages,
        "adapters": [str(copy) for copy in copies],
        "device": launch.device,
        "mode": launch.mode,
        "memory_limit": launch.memory_limit,
    }
    # -B: bytecode left in a checkout could be taken for that of the next commit.
    return [*launch.sandbox, str(Path(python).absolute()), "-B", "-u", "-m", HARNESS, json.dumps(settings)]


def _text(value: object) -> str:
    """Fit to be stored and shown, whatever the child sent."""
    return str(value)[-8000:].encode(errors="replace").decode().replace("\0", "")
