"""The first visible GPU, through CuPy. Everything goes on the default stream, in order."""

import importlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from opcheck.core.dtypes import Array
from opcheck.gpu import build
from opcheck.gpu.catalogue import Kernel
from opcheck.gpu.device import Bound, Copy, DeviceError
from opcheck.gpu.nvrtc import Nvrtc
from opcheck.gpu.target import Target

EXTRAS = {"cuda": "cuda12 or cuda13", "rocm": "rocm"}
# Past any L2, and slow enough to write that the timed launches are all queued before the GPU reaches them.
FLUSH_BYTES = 2**30
WARM_UPS = 3


class CupyDriver:
    def __init__(self, backend: str) -> None:
        try:
            self.cupy: Any = importlib.import_module("cupy")
        except ImportError as error:
            cause = "is not installed" if error.name == "cupy" else f"does not load ({error})"
            raise DeviceError(f"CuPy {cause}: install Opwatch's extra {EXTRAS[backend]}") from error
        self.runtime = self.cupy.cuda.runtime
        if self.runtime.is_hip != (backend == "rocm"):
            raise DeviceError(f"this CuPy is not built for {backend}: install the extra {EXTRAS[backend]}")
        self.target = self._probe()
        self.modules: dict[str, tuple[Any, dict[str, str]]] = {}
        self.functions: dict[Kernel, Any] = {}
        self.allocations: list[Any] = []

    @cached_property
    def compiler(self) -> build.Compiler:
        if self.runtime.is_hip:
            return build.compiler_for(self.target.architecture)
        # CuPy's major version is the one that this host's driver is known to load.
        return Nvrtc(self.target.architecture, [self.cupy.cuda.nvrtc.getVersion()[0]])

    def describe(self) -> Target:
        return self.target

    def free_bytes(self) -> int:
        self.cupy.get_default_memory_pool().free_all_blocks()
        return int(self.runtime.memGetInfo()[0])

    def allocate(self, size: int) -> int:
        self.allocations.append(self.cupy.cuda.alloc(max(size, 1)))
        return int(self.allocations[-1].ptr)

    def release(self) -> None:
        self.allocations.clear()

    def upload(self, address: int, data: Array) -> None:
        self.runtime.memcpy(address, data.ctypes.data, data.nbytes, self.runtime.memcpyHostToDevice)

    def download(self, address: int, into: Array) -> None:
        self.runtime.memcpy(into.ctypes.data, address, into.nbytes, self.runtime.memcpyDeviceToHost)

    def run(self, steps: Sequence[Bound | Copy]) -> None:
        self._enqueue(steps)
        self.runtime.deviceSynchronize()

    def time(self, steps: Sequence[Bound | Copy], repeats: int) -> list[float]:
        cuda = self.cupy.cuda
        flush, seconds = cuda.alloc(FLUSH_BYTES), []
        for _ in range(WARM_UPS + repeats):
            start, end = cuda.Event(), cuda.Event()
            self.runtime.memsetAsync(flush.ptr, 0, FLUSH_BYTES, 0)
            start.record()
            self._enqueue(steps)
            end.record()
            end.synchronize()
            seconds.append(cuda.get_elapsed_time(start, end) / 1000)
        return seconds[WARM_UPS:]

    def _enqueue(self, steps: Sequence[Bound | Copy]) -> None:
        for step in steps:
            if isinstance(step, Copy):
                self.runtime.memcpyAsync(*step, self.runtime.memcpyDeviceToDevice, 0)
            else:
                grid, function = step.grid, self._function(step.kernel)
                function((grid.blocks,), (grid.lanes, grid.height), step.arguments, shared_mem=grid.shared)

    def _function(self, kernel: Kernel) -> Any:
        if kernel not in self.functions:
            if kernel.source not in self.modules:
                image, symbols = build.cached(self.compiler, kernel.source)
                self.modules[kernel.source] = self.cupy.RawModule(path=str(image)), symbols
            module, symbols = self.modules[kernel.source]
            function = self.functions[kernel] = module.get_function(symbols[kernel.expression])
            # CUDA gives a block more than 48 KiB only on request.
            if not self.runtime.is_hip and kernel.expression.startswith("norm_backward"):
                room = self.target.shared_bytes - function.shared_size_bytes
                function.max_dynamic_shared_size_bytes = room
        return self.functions[kernel]

    def _probe(self) -> Target:
        found = self.runtime.getDeviceProperties(0)
        if self.runtime.is_hip:
            architecture = found["gcnArchName"].decode().partition(":")[0]
            shared = found["sharedMemPerBlock"]
        else:
            architecture = f"sm_{found['major']}{found['minor']}"
            shared = found["sharedMemPerBlockOptin"]
        name, l2_bytes = found["name"].decode(), found.get("l2CacheSize", 0)
        target = Target(architecture, found["multiProcessorCount"], shared, name, l2_bytes)
        if found["warpSize"] != target.wave:
            raise DeviceError(f"{architecture} has waves of {found['warpSize']}, not {target.wave}")
        return target
