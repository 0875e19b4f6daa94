"""Runs programs. The same code serves a GPU, a GPU in another process, and the tests' emulator."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from opcheck.core.dtypes import Array
from opcheck.gpu.catalogue import Kernel
from opcheck.gpu.program import Argument, Buffer, Grid, Program, Storage
from opcheck.gpu.target import Target
from opcheck.gpu.tuning import Tuning


class DeviceError(Exception):
    """Our side of the GPU cannot be used. It says nothing about a framework."""


class Bound(NamedTuple):
    """A call whose arguments are NumPy scalars, or arrays of one struct, in the kernel's own layout."""

    kernel: Kernel
    grid: Grid
    arguments: tuple[Any, ...]


class Copy(NamedTuple):
    destination: int
    source: int
    size: int


class Driver(Protocol):
    def describe(self) -> Target: ...

    def free_bytes(self) -> int: ...

    def allocate(self, size: int) -> int: ...

    def release(self) -> None:
        """Free all that was allocated."""

    def upload(self, address: int, data: Array) -> None: ...

    def download(self, address: int, into: Array) -> None: ...

    def run(self, steps: Sequence[Bound | Copy]) -> None: ...

    def time(self, steps: Sequence[Bound | Copy], repeats: int) -> list[float]:
        """The seconds of each repeat, after a warm-up and with a cold L2."""


class Device:
    def __init__(self, driver: Driver) -> None:
        self.driver, self.target = driver, driver.describe()
        self.tuning = Tuning()
        self._addresses: dict[Storage, int] = {}

    def planning(self, tuning: Tuning, processors: int | None = None) -> "Device":
        """The same device and buffers, with launches planned by `tuning`, as if for that many processors."""
        twin = copy.copy(self)
        twin.tuning = tuning
        twin.target = replace(self.target, processors=processors or self.target.processors)
        return twin

    def program(self) -> Program:
        return Program(self.target, tuning=self.tuning)

    def run(self, program: Program) -> None:
        self.driver.run(self.bind(program))

    def bind(self, program: Program) -> list[Bound]:
        return [
            Bound(call.kernel, call.grid, tuple(map(self._bind, call.arguments))) for call in program.calls
        ]

    def put(self, array: Array) -> Buffer:
        buffer = Buffer.new(array.dtype.name, array.size)
        self.write(buffer, array)
        return buffer

    def write(self, buffer: Buffer, array: Array) -> None:
        self.driver.upload(self.address(buffer), _bytes(np.ascontiguousarray(array), buffer))

    def read(self, buffer: Buffer, into: Array | None = None) -> Array:
        array = np.empty(buffer.count, str(buffer.dtype)) if into is None else into
        self.driver.download(self.address(buffer), _bytes(array, buffer))
        return array

    def release(self) -> None:
        """Every buffer so far loses its contents."""
        self._addresses.clear()
        self.driver.release()

    def address(self, buffer: Buffer) -> int:
        if buffer.storage not in self._addresses:
            self._addresses[buffer.storage] = self.driver.allocate(buffer.storage.size)
        return self._addresses[buffer.storage] + buffer.offset

    def _bind(self, argument: Argument) -> Any:
        match argument:
            case np.generic():
                return argument
            case None | Buffer():
                return np.uint64(self.address(argument) if argument else 0)
            case bool():
                return np.bool_(argument)
            case int():
                return np.int64(argument)
            case float():
                return np.float32(argument)
        fields = tuple(map(self._bind, argument))
        return np.array([fields], np.dtype([("", each.dtype) for each in fields], align=True))


def _bytes(array: Array, buffer: Buffer) -> Array:
    if array.nbytes != buffer.size or not array.flags.c_contiguous:
        raise ValueError(f"an array of {array.nbytes} bytes does not match a buffer of {buffer.size}")
    return array.reshape(-1).view(np.uint8)
