"""The parent's side of harness/resident.py."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from opcheck.core.case import Case, Operand
from opcheck.core.dtypes import Array, from_wire
from opcheck.core.expectation import Finding
from opcheck.core.report import Status
from opcheck.gpu.device import Device
from opcheck.gpu.generation import generate, has_recipe
from opcheck.running.framework import Failed, Framework, request
from opcheck.running.harness import wire
from opcheck.running.large.slabs import piece
from opcheck.running.window import Window

# The generator's temporaries stay in cache at this size.
HOST_ELEMENTS = 2**16
# A case has its usual time, and as much again for each this many elements.
ELEMENTS_PER_TIMEOUT = 2**28


class Held:
    """One case's tensors in a framework's process. Any method may raise Failed."""

    def __init__(self, framework: Framework, window: Window, case: Case) -> None:
        self.framework, self.window, self.case = framework, window, case
        self.forms: dict[str, Array] = {}
        self.chunk = window.size // 4

    def load(self, device: Device | None) -> None:
        for operand in self.case.operands():
            blank = operand.blank
            wanted = operand.name in self.case.differentiated
            self.ask("load", name=operand.name, shape=operand.shape, dtype=blank.stored, requires_grad=wanted)
            step = self.window.size // blank.stored.numpy.itemsize
            for start in range(0, blank.count, step):
                count = min(step, blank.count - start)
                _make(piece(operand, start, count), self.window.array(blank.stored, count), device)
                self.ask("chunk", count=count)

    def call(self) -> None:
        reply = self.ask("call", **request(self.case))
        try:
            self.forms = {str(name): _form(*form) for name, form in reply["forms"].items()}
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise Failed(Finding(Status.WRONG, f"An output cannot be read: {error}")) from error

    def read(self, name: str, start: int, count: int) -> Array:
        """Flat elements of an output, which are valid until the next read."""
        dtype = self.forms[name].dtype
        if count > (step := self.window.size // dtype.itemsize):
            starts = range(start, start + count, step)
            return np.concatenate(
                [self.read(name, at, min(step, start + count - at)).copy() for at in starts]
            )
        self.ask("read", name=name, start=start, count=count)
        return self.window.array(dtype.name, count)

    def prepare(self) -> None:
        """Compile and warm up, for `seconds`."""
        self.ask("prepare", **request(self.case))

    def seconds(self) -> float:
        seconds = self.ask("time").get("seconds")
        if not (isinstance(seconds, float) and 0 < seconds < math.inf):
            raise Failed(Finding(Status.SKIPPED, f"The clock gave {seconds!r:.40}"))
        return seconds

    def ask(self, step: str, **fields: Any) -> Mapping[str, Any]:
        patience = 1 + math.prod(self.case.setup.shape) / ELEMENTS_PER_TIMEOUT
        return self.framework.ask({"step": step, "id": self.case.id, **fields}, patience=patience)[0]

    def __enter__(self) -> "Held":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # After a fault of ours the child may be waiting for a chunk, and after its own it may hold a GPU's
        # memory or a ruined context.
        if error and not (isinstance(error, Failed) and error.finding.status is Status.UNSUPPORTED):
            self.framework.close()
        else:
            self.ask("drop")


def _make(operand: Operand, into: Array, device: Device | None) -> None:
    if device and has_recipe(operand):
        program = device.program()
        made = generate(program, operand)
        device.run(program)
        device.read(made, into)
        device.release()
        return
    for start in range(0, into.size, HOST_ELEMENTS):
        part = into[start : start + HOST_ELEMENTS]
        part[:] = piece(operand, start, part.size).make()


def _form(dtype: str, shape: list[int]) -> Array:
    if dtype not in wire.DTYPES:
        raise TypeError(f"its type is {dtype!r:.40}")
    return np.broadcast_to(from_wire(np.zeros((), dtype)), shape)
