"""A framework that cases can be run on. Its process is started again whenever one takes it down."""

import json
import math
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import opcheck
from opcheck.core.case import Case
from opcheck.core.dtypes import Array
from opcheck.core.errors import BadInput
from opcheck.core.expectation import Finding
from opcheck.core.judge import Arrays
from opcheck.core.report import Status
from opcheck.op_files import ops_with
from opcheck.running import harness
from opcheck.running.adapter import Adapter, find_adapter
from opcheck.running.child import Child, Log, Lost
from opcheck.running.launch import Launch, environment
from opcheck.running.sanitizer import NO_POOLING, SLOWDOWN, Sanitizer
from opcheck.running.tracing import Tracer
from opcheck.running.window import Window

HARNESS = "_opcheck_harness"
ENTRIES = "entries"
# Bytecode is copied with its source, as the child writes none; but not while another process is writing it.
UNWRITTEN = "*.pyc.*"
# A short limit on a case must not make a slow import look like a hang.
MIN_IMPORT_SECONDS = 10
RAISED = (Status.ERROR, Status.CRASH, Status.UNSUPPORTED, Status.SKIPPED)
RUINED = re.compile(r"(CUDA|HIP|HSA) ?error|(MMU|HW) fault|^compute-sanitizer", re.IGNORECASE)


class ImportFailed(Exception):
    """The framework raised, crashed or hung while it was imported."""


class Failed(Exception):
    """A request got no result, for the reason in `finding`."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


class Framework:
    """Large tensors pass through `window`. `tool` is one of compute-sanitizer's."""

    def __init__(
        self,
        launch: Launch,
        folder: Path,
        log: TextIO | None,
        stop: threading.Event,
        window: Window | None = None,
        tool: str = "",
    ) -> None:
        self.launch = launch
        self.folder = folder
        self.log = Log(log)
        self.stop = stop
        self.tracer = Tracer(launch.watch, folder) if launch.watch else None
        self.descriptors = [each.fileno() for each in (window, self.tracer and self.tracer.marks) if each]
        self.env = environment(launch, folder)
        self.timeout = launch.case_timeout
        self.sanitizer = Sanitizer(tool, self.env) if tool else None
        if self.sanitizer:
            self.env = NO_POOLING | self.env
            self.timeout *= SLOWDOWN
            self.log.watcher = self.sanitizer.read
        wrapper = self.sanitizer.command if self.sanitizer else []
        self.adapter = find_adapter(launch.target, launch.ops_file)
        self.command = [*launch.sandbox, *wrapper, *_stage(launch, self.adapter, folder, window, self.tracer)]
        self.child: Child | None = None
        self.has_run_ops = False
        self.version = self.path = ""
        self.lacks: tuple[str, ...] = ()
        self.inherited: tuple[str, ...] = ()

    def start(self) -> Child:
        self.log.tail, self.has_run_ops = "", False
        child = self.child = Child(self.command, self.folder, self.env, self.log, self.stop, self.descriptors)
        child.allow(max(2 * self.timeout, MIN_IMPORT_SECONDS))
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
        self.version = _text(hello.get("version", ""))
        self.path = _text(hello.get("path", ""))
        self.lacks, self.inherited = (self._ops_among(hello.get(key)) for key in ("lacks", "inherited"))
        if self.sanitizer:
            self.sanitizer.forget()
        return child

    def _ops_among(self, names: object) -> tuple[str, ...]:
        known = (op.name for op in ops_with(self.launch.ops_file))
        return tuple(name for name in known if isinstance(names, list) and name in names)

    def call(self, case: Case, inputs: Arrays) -> dict[str, Array] | Finding:
        """The op's outputs, or why there are none."""
        elements = math.prod(case.setup.shape) + sum(array.size for array in inputs.values())
        try:
            return self.ask(request(case), inputs, limit=2**26 + 256 * elements)[1]
        except Failed as failure:
            return failure.finding
        finally:
            self.has_run_ops = True

    def ask(
        self, header: Mapping[str, Any], inputs: Arrays | None = None, limit: int = 0, patience: float = 1
    ) -> tuple[dict[str, Any], dict[str, Array]]:
        """One request and its reply, within `patience` times a case's limit. Raises Failed."""
        try:
            return self._exchange(header, inputs, limit, patience)
        except Failed as failure:
            if self.child and self._is_ruined_by(failure.finding, header["id"]):
                self.close()
            raise

    def _is_ruined_by(self, finding: Finding, id: str) -> bool:
        """A fault in a kernel ruins a GPU's context, and every later case would fail with it.

        Drivers word that in many ways, so the device is also asked whether it still holds a tensor.
        """
        if RUINED.search(finding.message):
            return True
        if finding.status is Status.ERROR and self.launch.device != "cpu":
            try:
                self._exchange({"step": "probe", "id": f"The device, after {id}"})
            except Failed:
                return True
        return False

    def _exchange(
        self, header: Mapping[str, Any], inputs: Arrays | None = None, limit: int = 0, patience: float = 1
    ) -> tuple[dict[str, Any], dict[str, Array]]:
        child, failure = self.child or self.start(), None
        child.allow(self.timeout * patience)
        try:
            child.send(header, inputs or {})
            reply, outputs = child.receive(limit)
            if self.tracer:
                self.tracer.note(reply.get("kernels"))
            if reply.get("status") in RAISED:
                failure = Finding(Status(reply["status"]), _text(reply.get("message", "")))
        except Lost as lost:
            self.close()
            self.log.write(f"{header['id']}: {lost}\n".encode())
            failure = Finding(lost.status, str(lost))
        if self.sanitizer and self.sanitizer.finding:
            failure = Finding(Status.ERROR, _text(self.sanitizer.finding))
        if failure:
            raise Failed(failure)
        return reply, outputs

    def close(self) -> None:
        if self.child:
            self.child.close()
            self.child = None


@contextmanager
def open_framework(
    launch: Launch,
    log: TextIO | None = None,
    stop: threading.Event | None = None,
    *,
    window: Window | None = None,
    tool: str = "",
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
        framework = Framework(launch, Path(folder).absolute(), log, stop or threading.Event(), window, tool)
        try:
            framework.start()
            yield framework
        finally:
            framework.close()
            if framework.tracer:
                framework.tracer.marks.close()


def request(case: Case) -> dict[str, Any]:
    return {
        "id": case.id,
        "op": case.op.name,
        "attributes": case.attributes,
        "views": {operand.name: operand.view for operand in case.operands()},
        "absent": sorted(case.setup.absent),
        "lists": case.lists,
        "outputs": case.op.outputs,
        "differentiated": case.differentiated,
        "twice": case.setup.twice,
        "reread": case.setup.reread,
    }


def _stage(
    launch: Launch, adapter: Adapter, folder: Path, window: Window | None, tracer: Tracer | None
) -> list[str]:
    """Copy the harness and the adapter into `folder`, and return the command that runs them."""
    if launch.mode not in adapter.modes:
        raise BadInput(f"{launch.target} has no mode {launch.mode!r}, only {', '.join(adapter.modes)}.")
    if not (python := shutil.which(launch.python, path=environment(launch, folder).get("PATH"))):
        raise BadInput(f"No interpreter at {launch.python}.")
    if missing := [path for path in launch.paths if not path.exists()]:
        raise BadInput(f"No such path: {missing[0]}")
    shutil.copytree(Path(harness.__file__).parent, folder / HARNESS, ignore=shutil.ignore_patterns(UNWRITTEN))
    if adapter.runs_oracles:
        _copy_entries(launch, folder / ENTRIES)
    for name in ("home", "tmp"):
        (folder / name).mkdir()
    copies = [folder / f"adapter-{number}.py" for number in range(len(adapter.sources))]
    for copy, source in zip(copies, adapter.sources, strict=True):
        copy.write_text(source, encoding="utf-8")
    settings = {
        "paths": [str(path.absolute()) for path in (*launch.paths, *folder.glob(ENTRIES))],
        "ops": [op.name for op in ops_with(launch.ops_file)],
        "inherits_ops": adapter.inherits_ops,
        "packages": adapter.packages,
        "adapters": [str(copy) for copy in copies],
        "device": launch.device,
        "mode": launch.mode,
        "memory_limit": launch.memory_limit,
        "window": window.fileno() if window else None,
        "watch": str(tracer.settings) if tracer else None,
    }
    # -B: bytecode left in a checkout could be taken for that of the next commit.
    return [str(Path(python).absolute()), "-B", "-u", "-m", HARNESS, json.dumps(settings)]


def _copy_entries(launch: Launch, into: Path) -> None:
    """For the NumPy target, which alone imports opcheck. Without its harness, the copy is not hidden."""
    left_out = shutil.ignore_patterns(UNWRITTEN, "isolation.*", "kernels", "registry", "sample")
    shutil.copytree(Path(opcheck.__file__).parent, into / "opcheck", ignore=left_out)
    if launch.ops_file:
        shutil.copy(launch.ops_file, into / "users_ops.py")


def _text(value: object) -> str:
    """Fit to be stored and shown, whatever the child sent."""
    return str(value)[-8000:].encode(errors="replace").decode().replace("\0", "")
