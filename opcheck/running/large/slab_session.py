"""What the judging side needs for large tensors: a window, and on a GPU runner the reference kernels."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from opcheck.core.case import Case
from opcheck.core.errors import BadInput
from opcheck.core.expectation import Finding
from opcheck.core.report import Status
from opcheck.gpu import reference
from opcheck.gpu.device import Device, DeviceError
from opcheck.gpu.remote import open_device
from opcheck.gpu.stopwatch import REFERENCE_REPEATS, time_reference
from opcheck.gpu.target import BACKENDS
from opcheck.running.framework import Failed, Framework
from opcheck.running.large.judging import judge_in_slabs
from opcheck.running.large.room import host_memory, shortage
from opcheck.running.large.slabs import Slab
from opcheck.running.large.transfer import Held
from opcheck.running.launch import Launch
from opcheck.running.window import Window

OUT_OF_MEMORY = re.compile(
    r"out of memory|MemoryError|can't allocate memory|Cannot allocate|ResourceExhausted|bad_alloc|by SIGKILL",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Station:
    window: Window
    device: Device | None = None

    def examine(self, framework: Framework, case: Case) -> Finding:
        if refusal := self.refusal(framework, case):
            return refusal
        free = self.device.driver.free_bytes() if self.device else None
        if lack := shortage(case, host_memory(framework.launch.memory_limit), free):
            return Finding(Status.SKIPPED, lack)
        try:
            with Held(framework, self.window, case) as held:
                held.load(self.device)
                held.call()
                return judge_in_slabs(case, held, framework.launch.mode, self.device)
        except Failed as failure:
            if OUT_OF_MEMORY.search(failure.finding.message):
                return Finding(Status.SKIPPED, f"Needs more memory: {failure.finding.message}")
            return failure.finding
        finally:
            if self.device:
                self.device.release()

    def refusal(self, framework: Framework, case: Case) -> Finding | None:
        """One row tells whether there is a kernel at all, before gigabytes are moved to find out."""
        row = Slab(case, 0, 1)
        probe = framework.call(row.case, row.arrays())
        return probe if isinstance(probe, Finding) and probe.status is Status.UNSUPPORTED else None

    def reference_seconds(self, case: Case) -> float | None:
        """The median time of the reference kernels, if there is a device and they cover the case."""
        if not (self.device and reference.covers(case)):
            return None
        seconds, _ = time_reference(self.device, case, REFERENCE_REPEATS)
        self.device.release()
        return seconds


@contextmanager
def open_station(launch: Launch, stop: threading.Event | None = None) -> Iterator[Station]:
    """Raises BadInput if our side of the GPU fails, at the start or later."""
    window = Window()
    try:
        on_gpu = launch.device in BACKENDS
        with open_device(launch.device, launch.env, window, stop) if on_gpu else nullcontext() as device:
            yield Station(window, device)
    except DeviceError as error:
        raise BadInput(f"The reference kernels cannot run on this {launch.device} device: {error}") from error
