"""AMD's compiler, for a host without HIPRTC. CuPy's own build would flush subnormals."""

import ctypes
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from opcheck.core.errors import BadInput
from opcheck.gpu.binary import Binary, CompileError, Entry
from opcheck.gpu.target import wave_of

REPORT_USAGE = "-Rpass-analysis=kernel-resource-usage"
USAGE = re.compile(r"Function Name: (\w+).*? VGPRs: (\d+).*?ScratchSize \[bytes/lane\]: (\d+)", re.DOTALL)


class Hipcc:
    def __init__(self, architecture: str) -> None:
        rocm = Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "bin")
        if not (program := shutil.which("hipcc") or shutil.which("hipcc", path=rocm)):
            raise BadInput("Neither HIPRTC nor hipcc was found: install ROCm, or set ROCM_PATH.")
        self.architecture = architecture
        self.command = [program, f"--offload-arch={architecture}"]
        self.version = self._run("--version").stdout.partition("\n")[0].replace(" version:", "")

    def compile(self, source: Path, expressions: Sequence[str]) -> Binary:
        # Taking an instance's address is what makes the compiler emit it.
        instances = ", ".join(f"(void*)&{expression}" for expression in expressions)
        with tempfile.TemporaryDirectory() as folder:
            unit, image = Path(folder, "unit.cpp"), Path(folder, "unit.hsaco")
            unit.write_text(f'#include "{source}"\nvoid* instances[] = {{{instances}}};\n')
            flags = ("--genco", "-std=c++17", "-O3", f"-DWAVE={wave_of(self.architecture)}")
            done = self._run(*flags, REPORT_USAGE, str(unit), "-o", str(image))
            if re.search(
                "invalid target ID|unsupported HIP gpu|cannot find ROCm device library", done.stderr
            ):
                cause = done.stderr.strip().partition("\n")[0]
                raise BadInput(f"{self.version} cannot compile for {self.architecture}: {cause}")
            if done.returncode:
                raise CompileError(done.stderr)
            entries = {
                expression_of(symbol): Entry(symbol, int(registers), int(scratch))
                for symbol, registers, scratch in USAGE.findall(done.stderr)
            }
            if missing := set(expressions) - set(entries):
                raise CompileError(f"hipcc reported nothing on {min(missing)}\n{done.stderr}")
            return Binary(image.read_bytes(), {each: entries[each] for each in expressions})

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        env = {**os.environ, "HIP_PLATFORM": "amd"}
        return subprocess.run([*self.command, *arguments], env=env, capture_output=True, text=True)


def expression_of(symbol: str) -> str:
    """`fill<float, 4>`, from the symbol of `void fill<float, 4>(Tiles, float*, float)`."""
    demangle = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    demangle.restype = ctypes.c_void_p
    if not (address := demangle(symbol.encode(), None, None, None)):
        return symbol
    signature = ctypes.string_at(address).decode()
    ctypes.CDLL(None).free(ctypes.c_void_p(address))
    return signature.removeprefix("void ").partition("(")[0]
