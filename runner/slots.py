"""Places for runs on this host, shared out among all of its runners by file locks."""

import itertools
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from runner.locks import try_lock
from runner.protocol import Device


@dataclass(frozen=True)
class Slot:
    device: Device
    root: Path

    @contextmanager
    def held(self) -> Iterator[Path | None]:
        """An empty folder for one run, or None while another process has this GPU.

        What a killed holder left is cleared by the next.
        """
        self.root.mkdir(parents=True, exist_ok=True)
        names = (
            [f"gpu-{self.device.selector}"]
            if self.device.selector
            else map("cpu-{}".format, itertools.count())
        )
        for name in names:
            with (self.root / f"{name}.lock").open("w") as lock:
                if not try_lock(lock):
                    continue
                shutil.rmtree(self.root / name, ignore_errors=True)
                (self.root / name).mkdir(exist_ok=True)
                try:
                    yield Path(tempfile.mkdtemp(dir=self.root / name))
                finally:
                    shutil.rmtree(self.root / name, ignore_errors=True)
                return
        yield None
