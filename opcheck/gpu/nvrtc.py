"""NVRTC, called directly: CuPy is absent where there is no GPU, and would add -ftz=true where there is."""

import ctypes
import os
import re
import sys
from collections.abc import Sequence
from ctypes import byref, c_int
from pathlib import Path

from opcheck.core.errors import BadInput
from opcheck.gpu.binary import Binary, CompileError, Entry
from opcheck.gpu.rtc import translate

MAJOR_VERSIONS = (13, 12)
USAGE = re.compile(r"Function properties for (\w+)\n\D*(\d+) bytes stack frame.*\n.*Used (\d+) registers")
INVALID_OPTION = 5


class Nvrtc:
    def __init__(self, architecture: str, majors: Sequence[int] = MAJOR_VERSIONS) -> None:
        self.architecture, self.library = architecture, _load(majors)
        major, minor = c_int(), c_int()
        self.library.nvrtcVersion(byref(major), byref(minor))
        self.version = f"NVRTC {major.value}.{minor.value}"

    def compile(self, source: Path, expressions: Sequence[str], output: str = "CUBIN") -> Binary:
        flags = (f"-arch={self.architecture}", "-DWAVE=32", "-lineinfo", "--ptxas-options=-v")
        status, log, image, symbols = translate(self.library, "nvrtc", source, expressions, flags, output)
        if status == INVALID_OPTION:
            raise BadInput(f"{self.version} cannot compile for {self.architecture}: {log}")
        if status:
            raise CompileError(log)
        usage = {symbol: (int(registers), int(stack)) for symbol, stack, registers in USAGE.findall(log)}
        return Binary(
            image, {each: Entry(name, *usage.get(name, (None, 0))) for each, name in symbols.items()}
        )


def _load(majors: Sequence[int]) -> ctypes.CDLL:
    """The library that is loaded already or on the loader's path, else a wheel's or a toolkit's."""
    toolkits = filter(None, (os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"))
    folders = [folder for entry in sys.path for folder in sorted(Path(entry).glob("nvidia/*/lib"))]
    folders += [Path(toolkit, "lib64") for toolkit in toolkits]
    for major in majors:
        name = f"libnvrtc.so.{major}"
        try:
            return ctypes.CDLL(name)
        except OSError:
            for folder in (folder for folder in folders if (folder / name).exists()):
                # NVRTC opens its built-ins by name alone, which finds them only if they are loaded.
                for builtins in folder.glob(f"libnvrtc-builtins.so.{major}.*"):
                    ctypes.CDLL(str(builtins))
                return ctypes.CDLL(str(folder / name))
    raise BadInput("NVRTC was not found: install the package nvidia-cuda-nvrtc, or set CUDA_HOME.")
