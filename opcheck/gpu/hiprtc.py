"""HIPRTC, which comes with ROCm's runtime and needs neither headers nor a GPU.

Each source is compiled in a process of its own: the library takes one lock for all threads, and crashes on an
architecture that it does not know. Both ends are this module, so messages are pickled.
"""

import ctypes
import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from opcheck.core.errors import BadInput
from opcheck.gpu.binary import Binary, CompileError, Entry
from opcheck.gpu.hipcc import REPORT_USAGE, USAGE
from opcheck.gpu.own_process import own_import_path
from opcheck.gpu.rtc import Translation, translate
from opcheck.gpu.target import wave_of

ROOTS = ("ROCM_PATH", "HIP_PATH", "CONDA_PREFIX")
SYSTEM_FOLDERS = ("/opt/rocm/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64")


def find_library() -> Path | None:
    folders = [Path(os.environ[name], "lib") for name in ROOTS if os.environ.get(name)]
    folders += map(Path, filter(None, (*os.environ.get("LD_LIBRARY_PATH", "").split(":"), *SYSTEM_FOLDERS)))
    return next((path.resolve() for each in folders for path in sorted(each.glob("libhiprtc.so.*"))), None)


class Hiprtc:
    def __init__(self, architecture: str, library: Path) -> None:
        self.architecture, self.library = architecture, library
        # hiprtcVersion() says 9.0 in every release.
        self.version = f"HIPRTC {library.name.partition('.so.')[2]}"

    def compile(self, source: Path, expressions: Sequence[str]) -> Binary:
        flags = (f"--offload-arch={self.architecture}", "-O3", f"-DWAVE={wave_of(self.architecture)}")
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, self.library],
            input=pickle.dumps((source, expressions, (*flags, REPORT_USAGE))),
            env={**os.environ, "PYTHONPATH": own_import_path()},
            capture_output=True,
        )
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "it crashed"
            raise BadInput(f"{self.version} cannot compile for {self.architecture}: {cause}")
        made: Translation = pickle.loads(done.stdout)
        if made.status:
            raise CompileError(made.log)
        usage = {symbol: (int(count), int(scratch)) for symbol, count, scratch in USAGE.findall(made.log)}
        entries = {each: Entry(name, *usage.get(name, (None, 0))) for each, name in made.symbols.items()}
        return Binary(made.image, entries)


if __name__ == "__main__":
    source, expressions, flags = pickle.load(sys.stdin.buffer)
    pickle.dump(
        translate(ctypes.CDLL(sys.argv[1]), "hiprtc", source, expressions, flags, "Code"), sys.stdout.buffer
    )
