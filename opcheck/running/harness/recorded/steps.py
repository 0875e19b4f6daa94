"""Answers the requests that record and replay."""

import json
import os
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ..blame import Blame
from .examples import Example, examples
from .forks import Forks
from .public_api import Refused
from .recorder import Recorder
from .replay import replay, seed_everything
from .tensors import Tensors

Request = Mapping[str, Any]
Reply = tuple[dict[str, Any], dict[str, Any]]


class Steps:
    def __init__(
        self, adapter: ModuleType, device: str, blame: Blame, summary: Callable[[BaseException], str]
    ) -> None:
        self.adapter, self.blame, self.summary = adapter, blame, summary
        # A device's context does not survive a fork.
        may_fork = getattr(adapter, "FORKS", None)
        self.forks = Forks(is_safe=bool(may_fork)) if device == "cpu" and may_fork is not False else None
        self.tensors = Tensors(adapter, device)
        self.recorder = Recorder(self.tensors, keeps_values=False)
        self.examples: dict[str, Example] = {}

    def answer(self, request: Request, arrays: Mapping[str, Any]) -> Reply:
        match request["recorded"]:
            case "renew":
                return self.forks.renew(self._warm_up) if self.forks else {}, {}
            case "examples":
                self.examples = examples(self.adapter, request["source"])
                self.recorder.keeps_values = request["values"]
                self.recorder.install()
                return {"examples": list(self.examples)}, {}
            case "example":
                return self._record(request)
        return self._replay(request, arrays)

    def _warm_up(self) -> None:
        """What a framework loads on first use is then loaded once, and not in every fork."""
        with suppress(Exception):
            self.tensors.dtype_name(None)
            x, upstream = (self.tensors.make(np.ones(2, np.float32), "", wanted) for wanted in (True, False))
            self.tensors.read(self.adapter.gradients(x * x, upstream, [x])[0])

    def _record(self, request: Request) -> Reply:
        recorder, problem = self.recorder, ""
        recorder.forget()
        seed_everything(self.adapter, 0)
        os.chdir(request["folder"])
        recorder.is_listening = True
        try:
            with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
                self.examples[request["id"]]()
        except BaseException as error:
            if not isinstance(error, SystemExit) or error.code:
                problem = self.summary(error)
        recorder.is_listening = False
        text = json.dumps({"calls": recorder.calls, "left_out": recorder.left_out})
        return {"problem": problem}, {"json": np.frombuffer(text.encode(), np.uint8)}

    def _replay(self, request: Request, arrays: Mapping[str, Any]) -> Reply:
        if self.forks:
            self.forks.make_room(4 * request["limit"])
        try:
            return {}, replay(self.tensors, request, arrays)
        except Refused as refusal:
            return {"status": "skipped", "message": str(refusal)}, {}
        except Exception as error:
            if self.blame.is_misfit(error):
                return {
                    "status": "skipped",
                    "message": f"The recorded call no longer fits: {self.summary(error)}",
                }, {}
            if not request["must_work"] or self.tensors.lacks_kernel(error):
                return {"status": "unsupported", "message": self.summary(error)}, {}
            lines = traceback.format_tb(error.__traceback__)[-8:]
            print(f"{request['id']}:\n{''.join(lines)}{self.summary(error)}", file=sys.stderr)
            return {"status": "error", "message": self.summary(error)}, {}
