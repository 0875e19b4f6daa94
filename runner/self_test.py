"""Whether a host's GPUs can be trusted to judge.

On each, the reference kernels must match the oracle, and a process in the sandbox must be able to use it.
"""

import logging
import time
from collections.abc import Sequence

from opcheck.gpu.selftest import self_test
from runner.devices import isolating_env
from runner.protocol import Device
from runner.sandbox import gpu_obstacle
from runner.settings import RunnerSettings

logger = logging.getLogger(__name__)
RETRY_SECONDS = 600


class SelfTest:
    """`fault` is empty while the host is in service."""

    def __init__(
        self, backend: str, devices: Sequence[Device], settings: RunnerSettings | None = None
    ) -> None:
        self.fault = ""
        self._backend, self._settings = backend, settings
        self._gpus = [device for device in devices if device.selector]
        self._tested_at = 0.0
        self.passes(*self._gpus)

    def passes(self, *devices: Device) -> bool:
        self._tested_at = time.monotonic()
        for device in (each for each in devices if each in self._gpus):
            if cause := self._fault_of(device):
                self.fault = f"{device.name}: {cause}"[:2000]
                logger.error("Out of service. %s", self.fault)
                return False
        return True

    def retry_if_due(self) -> None:
        """The cause may pass, as when another program held the GPU's memory."""
        if self.fault and time.monotonic() - self._tested_at > RETRY_SECONDS and self.passes(*self._gpus):
            self.fault = ""

    def _fault_of(self, device: Device) -> str:
        env, settings = isolating_env(self._backend, device), self._settings
        if cause := self_test(self._backend, env):
            return cause
        return gpu_obstacle(settings, self._backend, env) if settings and settings.sandbox else ""
