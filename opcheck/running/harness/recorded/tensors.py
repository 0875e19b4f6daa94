"""A framework's tensors and types, as far as they can be told from any adapter."""

import re
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from ..wire import CARRIERS, DTYPES, carrying, type_name
from .plain import TYPES

NUMPY = "numpy"
"""The layout of an argument that was a NumPy array, and no tensor."""
# As a word, but not as a folder of the source file that a message names.
ANOTHER_DEVICE = re.compile(
    r"(?<![a-z/])(gpu|cuda|cudnn|rocm|xpu|arch)(?![a-z/])|not support.{0,80} cpu", re.IGNORECASE
)


class Tensors:
    def __init__(self, adapter: ModuleType, device: str) -> None:
        self.adapter, self.device = adapter, device
        self._blanks: dict[str, Any] = {}

    @cached_property
    def kind(self) -> type:
        return getattr(self.adapter, "TENSOR", None) or type(self._blank("float32"))

    def is_tensor(self, value: Any) -> bool:
        return isinstance(value, self.kind)

    def shape(self, tensor: Any) -> list[int]:
        return list(map(int, (tensor if hasattr(tensor, "shape") else self.read(tensor)).shape))

    def lacks_kernel(self, error: Exception) -> bool:
        """Whether a call failed only because this device cannot make it."""
        return (
            isinstance(error, NotImplementedError)
            or getattr(self.adapter, "is_unsupported", lambda error: False)(error)
            or (self.device == "cpu" and bool(ANOTHER_DEVICE.search(str(error))))
        )

    def make(self, array: Any, layout: str, requires_grad: bool) -> Any:
        dtype = type_name(array)
        if layout == NUMPY:
            if dtype in CARRIERS:
                raise NotImplementedError(f"NumPy has no {dtype}")
            return array
        tensor = self.adapter.to_tensor(array, dtype, requires_grad)
        return self.adapter.in_layout(tensor, layout) if layout else tensor

    def layout(self, tensor: Any) -> str:
        if not self.is_tensor(tensor):
            return NUMPY
        return str(self.adapter.layout_of(tensor)) if hasattr(self.adapter, "layout_of") else ""

    def read(self, value: Any) -> Any:
        """A copy on the host, of a tensor or of a plain number."""
        layout = self.layout(value)
        if layout and layout != NUMPY:
            value = self.adapter.in_layout(value, "")
        given = value if layout == NUMPY else self.adapter.to_numpy(value)
        if isinstance(given, tuple):
            return carrying(np.array(given[0]), given[1])
        array = np.array(given)
        if array.dtype.name in ("int16", "uint32", "uint64"):
            return array.astype(np.int64)
        if array.dtype.name not in DTYPES:
            raise NotImplementedError(f"the suite has no type {array.dtype}")
        return array

    def dtype(self, name: str) -> Any:
        return self._blank(name).dtype

    def dtype_name(self, value: Any) -> str:
        """Empty for anything but one of TYPES."""
        for name, own in self._dtypes.items():
            if type(value) is type(own) and value == own:
                return name
        if isinstance(value, np.dtype | type) and (name := np.dtype(value).name) in TYPES:
            return name
        return ""

    @cached_property
    def _dtypes(self) -> dict[str, Any]:
        found = {}
        for name in TYPES:
            try:
                found[name] = self.dtype(name)
            except Exception:
                continue
        return found

    def _blank(self, name: str) -> Any:
        if name not in self._blanks:
            self._blanks[name] = self.make(carrying(np.zeros(1, CARRIERS.get(name, name)), name), "", False)
        return self._blanks[name]


def flattened(result: Any, tensor: type) -> list[Any]:
    """The tensors and numbers that a call returned, in order."""
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, list | tuple):
        return [leaf for each in result for leaf in flattened(each, tensor)]
    return [result] if isinstance(result, (tensor, np.ndarray, np.generic, int, float, complex)) else []


def upstream_like(pattern: Any, shape: tuple[int, ...], dtype: str) -> Any:
    """The gradient that an output of that shape and type gets: `pattern`, repeated."""
    if dtype.startswith("complex"):
        pattern = pattern + 1j * pattern[::-1]
    values = np.resize(pattern, shape)
    if dtype == "bfloat16":
        return np.asarray(values.astype(np.float32).view(np.uint32) >> np.uint32(16), np.uint16)
    return values.astype(dtype)


def numbers(array: Any) -> Any:
    """With bfloat16's bits turned into its values."""
    if type_name(array) != "bfloat16":
        return array
    return np.asarray(array.astype(np.uint32) << np.uint32(16)).view(np.float32)


def coarse_range(array: Any) -> tuple[int, int]:
    """A range from which to draw values that an op accepts as it did these. It gives no value away."""
    if array.dtype.kind == "c" or not (finite := array[np.isfinite(array)]).size:
        return (0, 1) if array.dtype.kind in "biu" else (-3, 3)
    low, high = finite.min().item(), finite.max().item()
    if array.dtype.kind == "b":
        return 0, 1
    if array.dtype.kind in "iu":
        return (-1, -1) if high < 0 else (int(low >= 1), 2 ** ((high + 1).bit_length() - 1) - 1)
    if low >= 0:
        return (0, 1) if high <= 1 else (int(low >= 1), 4)
    if high <= 0:
        return -4, 0
    return (-1, 1) if max(-low, high) <= 1 else (-3, 3)
