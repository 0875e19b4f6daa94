import fcntl
import functools
import hashlib
import os
import platform
import re
import shutil
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from opcheck.gpu.catalogue import SOURCES, by_source
from opcheck.gpu.device import Copy, DeviceError
from opcheck.gpu.target import Target

HERE = Path(__file__).parent
# A misaligned vector faults on a GPU. A signed overflow is how a narrow offset begins.
SANITIZERS = ("-fsanitize=address,alignment,bounds,signed-integer-overflow", "-fno-sanitize-recover=all")
FLAGS = ("-std=c++17", "-mf16c", "-ffp-contract=off", "-fno-strict-aliasing", "-w", *SANITIZERS)
QUICKER = {"clang++": ("-mllvm", "-fast-isel")}  # compiling takes longer than running
# Few processors, so that a resident block takes several turns even at a small shape.
TARGETS = {
    32: Target("sm_90", 2, 227 * 1024, "emulated", 50 << 20),
    64: Target("gfx90a", 2, 64 * 1024, "emulated", 8 << 20),
}


@functools.cache
def compiler():
    """Debian packages clang's sanitizers apart from clang."""
    for path in filter(None, map(shutil.which, ("clang++", "g++"))):
        command = [path, *SANITIZERS, "-x", "c++", "-", "-o", os.devnull]
        if subprocess.run(command, input=b"int main() {}", capture_output=True).returncode == 0:
            return path
    return None


def obstacle():
    if not compiler():
        return "the emulator needs clang++ or g++, with the address sanitizer"
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        return "the emulator switches stacks as x86-64 Linux does"
    return ""


class Emulator:
    """A driver. With `last_blocks`, a launch runs only those, and memory is sparse and starts as zeros."""

    def __init__(self, target, folder, sources=SOURCES, last_blocks=None):
        self.target, self.folder, self.sources, self.last_blocks = target, folder, sources, last_blocks
        self.launched = set()
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [_build(folder, HERE / "host.cpp", '#include "host.cpp"', "-O2", "-rdynamic", "-ldl")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            env={"ASAN_OPTIONS": "detect_leaks=0:detect_stack_use_after_return=0:symbolize=0"},
        )

    def close(self):
        self.process.kill()
        self.process.communicate()
        self.errors.close()

    def describe(self):
        return self.target

    def free_bytes(self):
        return 2**30

    def allocate(self, size):
        return self._ask("S" if self.last_blocks else "A", size)

    def release(self):
        self._ask("F")

    def upload(self, address, data):
        self._ask("W", address, data.tobytes())

    def download(self, address, into):
        self._ask("R", address, into.nbytes, into=into)

    def run(self, steps):
        for step in steps:
            if isinstance(step, Copy):
                data = np.empty(step.size, np.uint8)
                self.download(step.source, data)
                self.upload(step.destination, data)
            else:
                self._launch(*step)

    def time(self, steps, repeats):
        started = time.perf_counter()
        self.run(steps)
        return [time.perf_counter() - started] * repeats

    def _launch(self, kernel, grid, arguments):
        if grid.shared > self.target.shared_bytes:
            raise DeviceError(f"{grid.shared} bytes of shared memory")
        self.launched.add(kernel)
        library, number = _library(self.folder, self.sources, kernel)
        signature = b"".join(each.dtype.kind.encode() + bytes([each.dtype.itemsize]) for each in arguments)
        values = b"".join(each.tobytes() for each in arguments)
        first = max(grid.blocks - self.last_blocks, 0) if self.last_blocks else 0
        shape = (self.target.wave, first, grid.blocks, grid.shared, grid.lanes, grid.height)
        self._ask("L", bytes(library), str(number).encode(), signature, values, *shape)

    def _ask(self, command, *parts, into=None):
        for part in (ord(command), *parts):
            is_bytes = isinstance(part, bytes)
            self.process.stdin.write(
                struct.pack("Q", len(part)) + part if is_bytes else struct.pack("Q", part)
            )
        self.process.stdin.flush()
        if into is not None:
            self.process.stdout.readinto(into)
        if len(reply := self.process.stdout.read(8)) < 8:
            status = self.process.wait()
            self.errors.seek(0)
            raise DeviceError(self.errors.read(2000).decode(errors="replace") or f"exit status {status}")
        return struct.unpack("Q", reply)[0]


@functools.cache
def _library(folder, sources, kernel):
    """The library that holds a kernel, and the kernel's number in it.

    Starting the compiler and the linker costs more than a variant does, so a source's variants share one.
    A source that an edit reaches serves a few launches, and gets only the variants that those need.
    """
    is_edited = _texts(sources / kernel.source) != _texts(SOURCES / kernel.source)
    variants = [kernel.expression] if is_edited else by_source()[kernel.source]
    unit = f'#include "device.h"\n#include "{kernel.source}"\n' + "".join(
        f"EXPORT int signature{number}(char* text) {{ return describe({each}, text); }}\n"
        f"EXPORT void entry{number}(const char* arguments) {{ invoke({each}, arguments); }}\n"
        for number, each in enumerate(variants)
    )
    flags = ("-O1", "-shared", "-fPIC", "-fvisibility=hidden", *QUICKER.get(Path(compiler()).name, ()))
    library = _build(folder, sources / kernel.source, unit, *flags)
    return library, variants.index(kernel.expression)


@functools.cache
def _texts(source):
    """Its own, and those of all that it includes."""
    text = source.read_text()
    included = re.findall(r'^#include "(.+)"', text, re.MULTILINE)
    return (text, *(each for name in included for each in _texts(source.with_name(name))))


@functools.cache
def _build(folder, source, unit, *flags):
    digest = hashlib.sha256(
        repr((compiler(), unit, flags, FLAGS, _texts(source), _texts(HERE / "device.h"))).encode()
    )
    built = folder / digest.hexdigest()[:20]
    with built.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # another worker may be building the same
        if not built.exists():
            draft = built.with_suffix(".draft")
            command = [
                compiler(),
                *FLAGS,
                f"-I{HERE}",
                f"-I{source.parent}",
                "-x",
                "c++",
                "-",
                *flags,
                "-o",
                draft,
            ]
            done = subprocess.run(command, input=unit, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            draft.replace(built)
    return built
