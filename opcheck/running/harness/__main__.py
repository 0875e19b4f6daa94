"""Loads the framework and its adapter, then answers requests until the parent hangs up."""

import faulthandler
import importlib
import json
import math
import os
import resource
import sys
import traceback
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from . import wire
from .blame import ADAPTER, Blame
from .isolation import isolate
from .probes import Probes
from .supervisor import fork_worker

MAX_MESSAGE = 800


class Channel:
    """Takes over standard input and output, so that what a framework prints or reads cannot get between."""

    def __init__(self) -> None:
        self.requests, self.replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.replies.write(wire.GREETING)
        self.replies.flush()

    def read(self, size: int) -> bytearray:
        buffer = bytearray(size)
        if self.requests.readinto(buffer) < size:
            os._exit(0)
        return buffer

    def send(self, header: Mapping[str, Any], arrays: Mapping[str, Any] | None = None) -> None:
        self.replies.writelines(wire.pack(header, arrays or {}))
        self.replies.flush()

    def acknowledge(self) -> Mapping[str, Any]:
        """Reply with nothing, and return the next request."""
        self.send({})
        return wire.unpack(self.read, 0)[0]


def main() -> None:
    fork_worker()
    settings = json.loads(sys.argv.pop())
    channel = Channel()
    faulthandler.enable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    isolate(settings["paths"])
    try:
        from .calls import answer
        from .recorded.steps import Steps
        from .resident import Resident
    except ImportError as error:
        return channel.send({"bad_input": f"{sys.executable} cannot import NumPy: {summary(error)}"})
    if limit := settings["memory_limit"]:
        # Not RLIMIT_AS: a GPU driver reserves far more address space than it ever uses.
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))

    blame, adapter = Blame(settings["packages"]), ModuleType(ADAPTER)
    watch = json.loads(Path(settings["watch"]).read_bytes()) if settings["watch"] else {}
    if probes := watch.get("files") and Probes(watch["files"], watch["marks"], settings["packages"]):
        probes.install()
    hello = load(adapter, settings, blame)
    if probes:
        probes.clear()
    kernels_run(adapter, watch)
    channel.send(hello)
    resident = Resident(adapter, settings, channel.acknowledge)
    recorded = Steps(adapter, settings["device"], blame, summary)
    reply: tuple[Mapping[str, Any], Mapping[str, Any]]
    while True:
        request, arrays = wire.unpack(channel.read, math.inf)
        try:
            if "recorded" in request:
                reply = recorded.answer(request, arrays)
            elif "step" in request:
                reply = resident.step(request), {}
            else:
                reply = {}, answer(adapter, request, arrays)
        except BaseException as error:
            reply = explain(error, request["id"], adapter, blame), {}
        channel.send({**reply[0], **kernels_run(adapter, watch)}, reply[1])


def kernels_run(adapter: ModuleType, watch: Mapping[str, Any]) -> dict[str, Any]:
    """Since it was last asked. No case may fail because the adapter cannot tell."""
    if watch.get("kernels"):
        with suppress(Exception):
            return {"kernels": sorted({f"{name} {dtype}" for name, dtype in adapter.kernels_run()})}
    return {}


def load(adapter: ModuleType, settings: Mapping[str, Any], blame: Blame) -> dict[str, Any]:
    try:
        framework = [importlib.import_module(package) for package in settings["packages"]][-1]
    except BaseException as error:
        return {"import_error": trace(error)}
    try:
        sys.modules[adapter.__name__] = adapter
        for path in settings["adapters"]:
            inherited = {name: each for name, each in vars(adapter).items() if name.startswith("op_")}
            for name in () if settings["inherits_ops"] else inherited:
                delattr(adapter, name)
            exec(compile(Path(path).read_text("utf-8"), path, "exec"), vars(adapter))
        if hasattr(adapter, "setup"):
            adapter.setup(settings["device"], settings["mode"])
    except BaseException as error:
        if isinstance(error, NotImplementedError) or blame.status(error) == "skipped":
            traceback.print_exc()
            return {"bad_input": f"The adapter did not start: {summary(error)}"}
        return {"import_error": trace(error)}
    location = getattr(framework, "__file__", None) or next(iter(getattr(framework, "__path__", [])), "")
    # Where the file tests a library of its own, an op that it left as it found it runs none of that.
    is_library = len(set(settings["packages"])) > 1
    kept = [name for name, each in inherited.items() if is_library and vars(adapter).get(name) is each]
    return {
        "version": str(getattr(framework, "__version__", "")),
        "path": location,
        "lacks": [name for name in settings["ops"] if not hasattr(adapter, f"op_{name}")],
        "inherited": [name.removeprefix("op_") for name in kept],
    }


def explain(error: BaseException, case: str, adapter: ModuleType, blame: Blame) -> dict[str, str]:
    status = blame.status(error)
    try:
        if hasattr(adapter, "is_unsupported") and adapter.is_unsupported(error):
            status = "unsupported"
    except Exception as own:
        status, error = "skipped", own
    if status != "unsupported":
        print(f"{case}:\n{trace(error)}", file=sys.stderr)
    prefix = "The adapter failed, not the framework: " if status == "skipped" else ""
    return {"status": status, "message": prefix + summary(error)}


def summary(error: BaseException) -> str:
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    line = " ".join(f"{type(error).__name__}: {text}".split()).removesuffix(":")
    # Where a framework puts a call stack in its message, the cause comes last.
    return line if len(line) <= MAX_MESSAGE else f"{line[:200]} ... {line[200 - MAX_MESSAGE :]}"


def trace(error: BaseException) -> str:
    """The innermost frames, then the exception on one line."""
    frames = [
        each for each in traceback.extract_tb(error.__traceback__)[1:] if "<frozen" not in each.filename
    ]
    lines = traceback.format_list(frames[-8:])
    if isinstance(error, SyntaxError):
        lines.append(f'  File "{error.filename}", line {error.lineno}\n')
    return "".join(lines) + summary(error)


main()
