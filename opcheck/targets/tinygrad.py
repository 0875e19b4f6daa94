"""tinygrad since January 2024. Its API moves, so arguments go by position and names are looked up late."""

# mypy: disable-error-code="import-not-found"
import contextlib
import inspect
import math  # noqa: F401
import pkgutil
import sqlite3
import subprocess
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tinygrad
import tinygrad.nn

FRAMEWORK = "tinygrad"
ALL_ARGUMENTS = True

Tensor = Any
# The first that exists is taken: CPU was a NumPy interpreter while CLANG existed. NV and AMD talk to the
# kernel's driver directly, and so ignore which GPU a runner chose. AMD also refuses gfx90a.
BACKENDS = {"cpu": ("CLANG", "CPU"), "cuda": ("CUDA",), "rocm": ("HIP", "HSA")}
FLOAT8 = {"float8_e4m3fn": "fp8e4m3", "float8_e5m2": "fp8e5m2"}
KERNEL_CLASSES = (
    "tinygrad.codegen.linearizer:Linearizer",
    "tinygrad.codegen.kernel:Kernel",
    "tinygrad.opt.kernel:Kernel",
    "tinygrad.codegen.opt.kernel:Kernel",
    "tinygrad.codegen.opt.postrange:Scheduler",
)


def setup(device: str, mode: str) -> None:
    runtimes = Path(tinygrad.__file__).with_name("runtime")
    names = BACKENDS.get(device, (device.upper(),))
    name = next((name for name in names if (runtimes / f"ops_{name.lower()}.py").exists()), None)
    if name is None:
        raise NotImplementedError(f"this tinygrad has no backend for {device}")
    if hasattr(tinygrad.helpers, "DEV"):
        tinygrad.helpers.DEV.value = name
    else:
        tinygrad.Device.DEFAULT = name
    if hasattr(tinygrad.helpers, "ALLOW_TF32"):
        tinygrad.helpers.ALLOW_TF32.value = 0
    share_compile_cache()
    stop_numbering_kernels()


def share_compile_cache() -> None:
    """Runs share the cache's database, and a short wait for its lock would fail a case at random."""
    helpers = tinygrad.helpers
    with contextlib.suppress(AttributeError, sqlite3.Error):
        connection = helpers.db_connection()
        connection.execute("PRAGMA busy_timeout = 60000")
        connection.execute("PRAGMA synchronous = OFF")


class NoCounts(dict[str, int]):
    def __getitem__(self, name: str) -> int:
        return 1


def stop_numbering_kernels() -> None:
    """Versions that number a kernel's name by those before it miss their cache once other cases run first."""
    for name in KERNEL_CLASSES:
        with contextlib.suppress(ImportError, AttributeError):
            owner = pkgutil.resolve_name(name)
            if isinstance(owner.kernel_cnt, dict):
                owner.kernel_cnt = NoCounts()


def dtype_named(name: str) -> Any:
    if name != "float32" and not compiles(name):
        raise NotImplementedError(f"the backend's compiler has no {name}")
    return getattr(tinygrad.dtypes, FLOAT8.get(name, name))


@cache
def compiles(dtype: str) -> bool:
    """Whether the host can compute in a type at all. clang before 15 has no bfloat16 for x86, for one."""
    try:
        tensor = (
            tinygrad.Tensor(np.ones(3, np.float32))
            .cast(getattr(tinygrad.dtypes, FLOAT8.get(dtype, dtype)))
            .contiguous()
            .realize()
        )
        (tensor * tensor).contiguous().realize().float().numpy()
    except Exception as error:
        return not is_compiler_failure(error)
    return True


def is_compiler_failure(error: BaseException | None) -> bool:
    while error is not None:
        if isinstance(error, subprocess.CalledProcessError) or type(error).__name__ == "CompileError":
            return True
        error = error.__context__
    return False


def supported_if(condition: Any, limit: str) -> bool:
    """For a binding to state a limit that the framework documents."""
    if not condition:
        raise NotImplementedError(limit)
    return True


def has_number(*operands: Any) -> bool:
    return any(isinstance(each, int | float) for each in operands)


def to_tensor(array: Any, dtype: str, requires_grad: bool) -> Tensor:
    kind = dtype_named(dtype)
    # Flat, because a 0-d array would become a constant and be folded away.
    tensor = tinygrad.Tensor(array.reshape(-1))
    if dtype in ("bfloat16", *FLOAT8):
        tensor = tensor.bitcast(kind)
    tensor = tensor.reshape(array.shape).contiguous().realize()
    if hasattr(tensor, "requires_grad"):
        tensor.requires_grad = requires_grad
    return tensor


def to_numpy(tensor: Tensor) -> Any:
    if tensor.dtype == tinygrad.dtypes.bfloat16:
        return tensor.contiguous().realize().bitcast(tinygrad.dtypes.uint16).numpy()
    for name, own in FLOAT8.items():
        if tensor.dtype is getattr(tinygrad.dtypes, own, None):
            return tensor.contiguous().realize().bitcast(tinygrad.dtypes.uint8).numpy(), name
    array = tensor.numpy()
    # Sums of uint8 come in types that the suite lacks.
    return array.astype(np.int64) if array.dtype in (np.uint32, np.uint64) else array


def gradients(output: Tensor, upstream: Tensor, inputs: list[Tensor]) -> list[Tensor]:
    if len(inspect.signature(output.backward).parameters) and output.shape == upstream.shape:
        output.backward(upstream.cast(output.dtype))
    else:
        (output * upstream).sum().backward()
    return [tensor.grad for tensor in inputs]


def transposed(tensor: Tensor) -> Tensor:
    return tensor.permute(*reversed(range(tensor.ndim)))


def sliced(tensor: Tensor) -> Tensor:
    return tensor[..., 1::2]


def apply_layer(layer: Any, x: Tensor, **parameters: Tensor) -> Tensor:
    if len({parameter is None for parameter in parameters.values()}) > 1:
        raise NotImplementedError("a layer has both weight and bias, or neither")
    for name, parameter in parameters.items():
        setattr(layer, name, parameter)
    return layer(x)


@contextlib.contextmanager
def in_training(is_on: bool = True) -> Iterator[None]:
    owner, name = tinygrad.Tensor, "training"
    if hasattr(tinygrad.helpers, "TRAINING"):
        owner, name = tinygrad.helpers.TRAINING, "value"
    setattr(owner, name, is_on)
    try:
        yield
    finally:
        setattr(owner, name, False)


def writable(tensor: Tensor) -> Tensor:
    """A copy, for an op that works in place."""
    return (tensor.detach() * tinygrad.Tensor.ones_like(tensor).contiguous()).contiguous().realize()


def binary(method: str) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda x, y: getattr(x, method)(y)
