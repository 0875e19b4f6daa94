"""NVRTC, called directly: CuPy is absent where there is no GPU, and would add -ftz=true where there is."""

import ctypes
import os
import re
import sys
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

from opcheck.errors import BadInput
from opcheck.gpu.binary import Binary, CompileError, Entry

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
        library, program = self.library, c_void_p()
        flags = [f"-arch={self.architecture}", "-std=c++17", "-DWAVE=32", f"-I{source.parent}"]
        options = [os.fsencode(flag) for flag in (*flags, "-lineinfo", "--ptxas-options=-v")]
        library.nvrtcCreateProgram(byref(program), source.read_bytes(), source.name.encode(), 0, None, None)
        try:
            for expression in expressions:
                library.nvrtcAddNameExpression(program, expression.encode())
            status = library.nvrtcCompileProgram(program, len(options), (c_char_p * len(options))(*options))
            log = self._fetch(program, "ProgramLog").rstrip(b"\0").decode(errors="replace")
            if status == INVALID_OPTION:
                raise BadInput(f"{self.version} cannot compile for {self.architecture}: {log}")
            if status:
                raise CompileError(log)
            usage = {symbol: (int(registers), int(stack)) for symbol, stack, registers in USAGE.findall(log)}
            symbols = {expression: self._symbol(program, expression) for expression in expressions}
            entries = {each: Entry(symbol, *usage.get(symbol, (None, 0))) for each, symbol in symbols.items()}
            return Binary(self._fetch(program, output), entries)
        finally:
            library.nvrtcDestroyProgram(byref(program))

    def _symbol(self, program: c_void_p, expression: str) -> str:
        symbol = c_char_p()
        self.library.nvrtcGetLoweredName(program, expression.encode(), byref(symbol))
        return (symbol.value or b"").decode()

    def _fetch(self, program: c_void_p, what: str) -> bytes:
        size = c_size_t()
        self.library[f"nvrtcGet{what}Size"](program, byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        self.library[f"nvrtcGet{what}"](program, buffer)
        return buffer.raw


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
