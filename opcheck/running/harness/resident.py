"""Tensors that stay in the framework between requests: those too large to send, and those that are timed.

Their elements pass through a window of shared memory. Every request has exactly one reply.
"""

import math
import mmap
import time
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from .calls import bind, hook, stage

Request = Mapping[str, Any]
WARM_UPS = 3


class Resident:
    def __init__(self, adapter: ModuleType, settings: Request, next_request: Callable[[], Request]) -> None:
        """`next_request` acknowledges the last request and waits for another."""
        self.adapter, self.settings, self.next_request = adapter, settings, next_request
        self.inputs: dict[str, Any] = {}
        self.readers: dict[str, tuple[str, Callable[[int, Any], None]]] = {}
        self.sample: Callable[[], float] | None = None
        self.window: mmap.mmap | None = None

    def step(self, request: Request) -> Request:
        return getattr(self, request["step"])(request) or {}

    def load(self, request: Request) -> None:
        dtype = request["dtype"]
        shape = request["shape"]
        wanted = request["requires_grad"]
        stored = "uint16" if dtype == "bfloat16" else dtype
        chunks = self._chunks(stored, math.prod(shape))
        if hasattr(self.adapter, "from_chunks"):
            tensor = self.adapter.from_chunks(chunks, shape, dtype, wanted)
        else:
            array = np.empty(math.prod(shape), stored)
            for start, chunk in chunks:
                array[start : start + chunk.size] = chunk
            tensor = self.adapter.to_tensor(array.reshape(shape), dtype, wanted)
        self.inputs[request["name"]] = tensor

    def call(self, request: Request) -> Request:
        outputs = stage(self.adapter, request, bind(self.adapter, request), self.inputs)()
        self.drop(request)
        forms = {}
        while outputs:
            name, tensor = outputs.popitem()
            shape, dtype, read = getattr(self.adapter, "reader", self._reader)(tensor)
            stored = "uint16" if dtype == "bfloat16" else dtype
            forms[name] = (stored, list(shape))
            self.readers[name] = (stored, read)
        return {"forms": forms}

    def read(self, request: Request) -> None:
        dtype, read = self.readers[request["name"]]
        read(request["start"], self._view(dtype, request["count"]))

    def prepare(self, request: Request) -> None:
        op = bind(self.adapter, request)
        clock = (
            self._host_seconds if self.settings["device"] == "cpu" else hook(self.adapter, "device_seconds")
        )
        self.sample = lambda: clock(stage(self.adapter, request, op, self.inputs))
        for _ in range(WARM_UPS):
            self.sample()

    def time(self, request: Request) -> Request:
        return {"seconds": self.sample() if self.sample else None}

    def probe(self, request: Request) -> None:
        """Raises if the device no longer takes a tensor and gives it back."""
        self.adapter.to_numpy(self.adapter.to_tensor(np.ones(1, np.float32), "float32", False))

    def drop(self, request: Request) -> None:
        self.inputs, self.readers, self.sample = {}, {}, None
        if hasattr(self.adapter, "release"):
            self.adapter.release()

    def _chunks(self, dtype: str, count: int) -> Iterator[tuple[int, Any]]:
        start = 0
        while start < count:
            size = self.next_request()["count"]
            yield start, self._view(dtype, size)
            start += size

    def _view(self, dtype: str, count: int) -> Any:
        self.window = self.window or mmap.mmap(self.settings["window"], 0)
        return np.frombuffer(self.window, dtype, count)

    def _reader(self, tensor: Any) -> tuple[tuple[int, ...], str, Callable[[int, Any], None]]:
        array = np.asarray(self.adapter.to_numpy(tensor))
        flat = array.reshape(-1)
        return array.shape, array.dtype.name, lambda start, into: np.copyto(into, flat[start:][: into.size])

    def _host_seconds(self, call: Callable[[], Mapping[str, Any]]) -> float:
        started = time.perf_counter()
        # A lazy framework has computed nothing until it is asked for the values.
        for tensor in call().values():
            self.adapter.to_numpy(tensor)
        return time.perf_counter() - started
