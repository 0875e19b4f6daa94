"""This host as the server knows it: it says what it offers, and works while there are runs to claim."""

import logging
import os
import queue
import threading
from contextlib import suppress
from pathlib import Path

from opcheck.core.errors import BadInput
from opcheck.core.selection import Tier
from opcheck.digests import op_digests
from opcheck.suite import suite_version
from runner.client import LeaseLost, Server, ServerError
from runner.devices import GPU_FINDERS, devices_for, gpu_backends
from runner.disk import Disk
from runner.environment import fingerprint
from runner.execution import execute
from runner.lease import Lease
from runner.protocol import Device, Ending, Outcome, Profile, Welcome
from runner.redaction import redact
from runner.sandbox import probe
from runner.self_test import SelfTest
from runner.settings import RunnerSettings
from runner.slots import Slot

logger = logging.getLogger(__name__)


def _cores() -> int:
    """A container may be kept to some of the host's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Host:
    def __init__(self, settings: RunnerSettings) -> None:
        self.settings = settings
        self.backend = settings.backend or [*gpu_backends(), "cpu"][0]
        self.devices = devices_for(self.backend)
        self.server = Server(settings.url, settings.token.get_secret_value())
        self.stopping = self.server.hurry
        if settings.sandbox:
            probe(settings, self.backend)
        self.self_test = SelfTest(self.backend, self.devices, settings)
        self.disk = Disk(settings.folder)
        self._suite = suite_version()
        op_digests("sample")  # reads the suite's sources now, before an upgrade can replace them on disk
        self._announced: Profile | None = None
        self._leases: set[Lease] = set()
        self._free: queue.SimpleQueue[Slot] = queue.SimpleQueue()
        default_jobs = min(2, os.cpu_count() or 1) if self.backend == "cpu" else 1
        jobs_per_device = 1 if self.backend in GPU_FINDERS else settings.jobs or default_jobs
        for device in self.devices * jobs_per_device:
            self._free.put(Slot(device, settings.folder / "slots"))
        self.slots = self._free.qsize()
        self._processes_per_run = max(1, _cores() // self.slots) if self.backend == "cpu" else 1

    def profile(self) -> Profile:
        environments = {name: fingerprint(python) for name, python in self.settings.interpreters.items()}
        return Profile(
            backend=self.backend,
            devices=self.devices,
            slots=self.slots,
            environments=environments,
            suite=self._suite,
            sandboxed=bool(self.settings.sandbox),
            fault=self.self_test.fault or self.disk.fault,
            tiers=list(Tier),
            ops_files=True,
            fuzzes=True,
            traces=True,
            records=True,
        )

    def hello(self) -> Welcome:
        profile = self.profile()
        welcome = self.server.hello(profile)
        self._announced = profile
        if self.settings.alive_file:
            self.settings.alive_file.touch()
        return welcome

    def work(self) -> None:
        """Take a free slot and run until the server has nothing more for it."""
        slot = self._free.get()
        try:
            while not self.stopping.is_set():
                with slot.held() as folder:
                    if folder is None or not self._run_next(slot.device, folder):
                        return
        except (ServerError, BadInput, OSError) as error:
            logger.warning("%s", error)
        finally:
            self._free.put(slot)

    def work_in_free_slots(self) -> None:
        for _ in range(self._free.qsize()):
            threading.Thread(target=self.work).start()

    def stop(self) -> None:
        """Hand the current runs back to the server, and claim no more."""
        self.stopping.set()
        for lease in list(self._leases):
            lease.stop.set()

    def wait_until_idle(self) -> None:
        for slot in [self._free.get() for _ in range(self.slots)]:
            self._free.put(slot)

    def _run_next(self, device: Device, folder: Path) -> bool:
        if self.profile() != self._announced:
            self.hello()
        job = self.server.claim(device.architecture)
        if job is None:
            return False
        lease = Lease(self.server, job)
        self._leases.add(lease)
        try:
            if self.stopping.is_set():
                lease.stop.set()
            with lease.renewed():
                # A GPU can go bad in service, and repeats are the last step before a change is blamed.
                if job.selection.repeats > 1 and not self.self_test.passes(device):
                    outcome = Outcome(ending=Ending.LOST, problem="The runner failed its self-test.")
                else:
                    outcome = execute(lease, self.settings, device, folder, self._processes_per_run)
                    outcome = self.disk.vouch_for(outcome)
                if outcome.ending is Ending.LOST:
                    with suppress(ServerError, OSError):  # the report is tried for longer
                        self.hello()  # or its other slots could be given the run again
                self.server.report(job.lease, outcome)
        except LeaseLost:
            outcome = Outcome(ending=Ending.LOST, problem="cancelled, or given to another runner")
        finally:
            self._leases.discard(lease)
        about = {"repository": job.repository, "commit": job.revision.commit, "ending": outcome.ending}
        said = redact(outcome.problem, job.recipe.secrets) or outcome.ending
        logger.info("%s %.10s: %s", job.repository, job.revision.commit, said, extra=about)
        return True
