"""Launches as plain data. Planning them touches no device, so any shape can be planned anywhere."""

import itertools
from dataclasses import dataclass, field, replace

import numpy as np

from opcheck.gpu.catalogue import VECTOR_BYTES, Kernel, itemsize, vector_of
from opcheck.gpu.target import Target
from opcheck.gpu.tuning import Tuning

_storage_ids = itertools.count()


@dataclass(frozen=True)
class Storage:
    """One allocation, which a device makes when it first meets it."""

    size: int
    id: int = field(default_factory=_storage_ids.__next__)


@dataclass(frozen=True)
class Buffer:
    """`count` elements, `offset` bytes into their storage."""

    storage: Storage
    dtype: str
    count: int
    offset: int = 0

    @classmethod
    def new(cls, dtype: str, count: int) -> "Buffer":
        return cls(Storage(count * itemsize(dtype)), dtype, count)

    @property
    def size(self) -> int:
        return self.count * itemsize(self.dtype)

    def twin(self) -> "Buffer":
        """A new one of the same type and count."""
        return self.new(self.dtype, self.count)

    def part(self, start: int, count: int | None = None) -> "Buffer":
        count = self.count - start if count is None else count
        return replace(self, count=count, offset=self.offset + start * itemsize(self.dtype))


# None is a null pointer, an int an i64, a float a float, and a tuple a struct.
Argument = Buffer | None | bool | int | float | np.generic | tuple["Argument", ...]


@dataclass(frozen=True)
class Grid:
    """`blocks` of `lanes` by `height` threads, each with `shared` bytes of dynamic shared memory."""

    blocks: int
    lanes: int
    height: int = 1
    shared: int = 0


@dataclass(frozen=True)
class Call:
    kernel: Kernel
    grid: Grid
    arguments: tuple[Argument, ...]


@dataclass
class Program:
    target: Target
    calls: list[Call] = field(default_factory=list)
    tuning: Tuning = field(default_factory=Tuning)

    def launch(self, kernel: Kernel, grid: Grid, *arguments: Argument) -> None:
        if grid.blocks > self.target.max_blocks(grid.lanes):
            raise OverflowError(f"{grid.blocks} blocks are more than {self.target.architecture} can launch")
        self.calls.append(Call(kernel, grid, arguments))


def widest_vector(width: int, *buffers: Buffer | None) -> int:
    """128 bits if every row of every buffer starts on such a boundary, else one element."""
    present = [buffer for buffer in buffers if buffer]
    vector = vector_of(*(buffer.dtype for buffer in present))
    aligned = all(buffer.offset % VECTOR_BYTES == 0 for buffer in present)
    return vector if aligned and width % vector == 0 else 1
