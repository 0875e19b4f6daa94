"""Whether a host's GPUs can be trusted to judge: the reference kernels must match the oracle on each."""

import logging
import time
from collections.abc import Sequence

from opcheck.gpu.selftest import self_test
from runner.devices import isolating_env
from runner.protocol import Device

logger = logging.getLogger(__name__)
RETRY_SECONDS = 600


class SelfTest:
    """`fault` is empty while the host is in service."""

    def __init__(self, backend: str, devices: Sequence[Device]) -> None:
        self.fault = ""
        self._backend = backend
        self._gpus = [device for device in devices if device.selector]
        self._tested_at = 0.0
        self.passes(*self._gpus)

    def passes(self, *devices: Device) -> bool:
        self._tested_at = time.monotonic()
        for device in (each for each in devices if each in self._gpus):
            if cause := self_test(self._backend, isolating_env(self._backend, device)):
                self.fault = f"{device.name}: {cause}"[:2000]
                logger.error("Out of service. %s", self.fault)
                return False
        return True

    def retry_if_due(self) -> None:
        """The cause may pass, as when another program held the GPU's memory."""
        if self.fault and time.monotonic() - self._tested_at > RETRY_SECONDS and self.passes(*self._gpus):
            self.fault = ""
