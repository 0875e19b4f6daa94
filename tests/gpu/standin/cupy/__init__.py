"""As much of CuPy as cupy_driver.py uses, over the emulator, so that the whole of a GPU run can be tested.

It takes the real cubin and the real symbols, and refuses what CUDA would. test_standin.py holds its names
against CuPy's own.
"""

import ctypes
import os
import re
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from opcheck.gpu.catalogue import KERNELS, SOURCES
from opcheck.gpu.device import Bound, Copy
from opcheck.gpu.hipcc import expression_of
from opcheck.gpu.nvrtc import Nvrtc
from opcheck.gpu.program import Grid
from tests.gpu.emulator.driver import TARGETS, Emulator

_target = TARGETS[32]
_sources = Path(os.environ.get("STANDIN_SOURCES", SOURCES))
_emulator = Emulator(_target, Path(os.environ["STANDIN_BUILDS"]), _sources)
_TO_DEVICE, _TO_HOST, _ON_DEVICE = 1, 2, 3


def _properties(device):
    if os.environ.get("CUDA_VISIBLE_DEVICES", "0") != "0":
        raise RuntimeError("cudaErrorNoDevice: no CUDA-capable device is detected")
    shape = {"multiProcessorCount": _target.processors, "sharedMemPerBlockOptin": _target.shared_bytes}
    return {
        "name": b"emulated",
        "major": 9,
        "minor": 0,
        "warpSize": 32,
        "l2CacheSize": _target.l2_bytes,
        **shape,
    }


def _memcpy(destination, source, size, kind, stream=0):
    if kind == _ON_DEVICE:
        return _emulator.run([Copy(destination, source, size)])
    host = np.frombuffer(
        (ctypes.c_char * size).from_address(source if kind == _TO_DEVICE else destination), "u1"
    )
    return _emulator.upload(destination, host) if kind == _TO_DEVICE else _emulator.download(source, host)


class _Event:
    def record(self):
        self.seconds = time.perf_counter()

    def synchronize(self):
        pass


class RawKernel:
    shared_size_bytes = 512

    def __init__(self, kernel):
        self.kernel, self.max_dynamic_shared_size_bytes = kernel, 48 * 1024

    def __call__(self, grid, block, args, *, shared_mem=0):
        assert (
            shared_mem <= self.max_dynamic_shared_size_bytes <= _target.shared_bytes - self.shared_size_bytes
        )
        assert all(isinstance(each, np.generic | np.ndarray) and each.size == 1 for each in args)
        _emulator.run([Bound(self.kernel, Grid(*grid, *block, shared_mem), args)])


class RawModule:
    def __init__(self, *, path):
        self.image = Path(path).read_bytes()

    def get_function(self, name):
        assert self.image.startswith(b"\x7fELF")
        assert name.encode() + b"\0" in self.image
        return RawKernel(KERNELS[expression_of(name)])


def get_default_memory_pool():
    return SimpleNamespace(free_all_blocks=lambda: None)


cuda = SimpleNamespace(
    # Nothing reads the buffer that only flushes L2.
    alloc=lambda size: SimpleNamespace(ptr=_emulator.allocate(size) if size < 2**30 else 0),
    Event=_Event,
    get_elapsed_time=lambda start, end: 1000 * (end.seconds - start.seconds),
    nvrtc=SimpleNamespace(getVersion=lambda: tuple(map(int, re.findall(r"\d+", Nvrtc("sm_90").version)))),
    runtime=SimpleNamespace(
        is_hip=False,
        getDeviceProperties=_properties,
        memGetInfo=lambda: (2**31, 2**31),
        memcpy=_memcpy,
        memcpyAsync=_memcpy,
        memsetAsync=lambda address, value, size, stream: None,
        deviceSynchronize=lambda: None,
        memcpyHostToDevice=_TO_DEVICE,
        memcpyDeviceToHost=_TO_HOST,
        memcpyDeviceToDevice=_ON_DEVICE,
    ),
)
