"""The shared memory through which a large tensor passes, a chunk at a time."""

import fcntl
import mmap
import os
import sys
import tempfile

import numpy as np

from opcheck.core.dtypes import Array

# Reused for every chunk: the first touch of a page costs several times its copy.
WINDOW_BYTES = 2**28


class Window:
    def __init__(self, size: int = WINDOW_BYTES) -> None:
        if sys.platform == "linux" and hasattr(os, "memfd_create"):  # conda-forge's Python lacks it
            self.file = os.fdopen(os.memfd_create("opcheck", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING), "r+b")
            self.file.truncate(size)
            # A framework that shrank the file would kill this process at its next read.
            fcntl.fcntl(self.file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW)
        else:
            self.file = tempfile.TemporaryFile()  # noqa: SIM115
            self.file.truncate(size)
        self.size = size
        self.memory = np.frombuffer(mmap.mmap(self.fileno(), size), np.uint8)

    def fileno(self) -> int:
        return self.file.fileno()

    def array(self, dtype: str, count: int) -> Array:
        return np.frombuffer(self.memory.data, str(dtype), count)

    def locate(self, array: Array) -> slice | None:
        start = array.ctypes.data - self.memory.ctypes.data
        return slice(start, start + array.nbytes) if 0 <= start < self.size else None

    def __del__(self) -> None:
        self.file.close()
