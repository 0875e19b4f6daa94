"""tinygrad since January 2024. Its API moves, so arguments go by position and names are looked up late."""

# mypy: disable-error-code="import-not-found"
import contextlib
import inspect
import sqlite3
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tinygrad
import tinygrad.nn

FRAMEWORK = "tinygrad"

Tensor = Any
# The first that exists is taken: CPU was a NumPy interpreter while CLANG existed. NV and AMD talk to the
# kernel's driver directly, and so ignore which GPU a runner chose. AMD also refuses gfx90a.
BACKENDS = {"cpu": ("CLANG", "CPU"), "cuda": ("CUDA",), "rocm": ("HIP", "HSA")}
FLOAT8 = {"float8_e4m3fn": "fp8e4m3", "float8_e5m2": "fp8e5m2"}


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


def share_compile_cache() -> None:
    """Runs share the cache's database, and a short wait for its lock would fail a case at random."""
    helpers = tinygrad.helpers
    with contextlib.suppress(AttributeError, sqlite3.Error):
        connection = helpers.db_connection()
        connection.execute("PRAGMA busy_timeout = 60000")
        connection.execute("PRAGMA synchronous = OFF")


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
    return tensor.numpy()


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


def op_layer_norm(x: Tensor, weight: Tensor, bias: Tensor, axis: int, eps: float) -> Tensor:
    return apply_layer(
        tinygrad.nn.LayerNorm(x.shape[axis:], eps, weight is not None), x, weight=weight, bias=bias
    )


def op_rms_norm(x: Tensor, weight: Tensor, axis: int, eps: float) -> Tensor:
    if axis != -1 or (weight is None and len(inspect.signature(tinygrad.nn.RMSNorm).parameters) < 3):
        raise NotImplementedError("RMSNorm takes the last axis, and a weight")
    return apply_layer(tinygrad.nn.RMSNorm(x.shape[-1], eps), x, weight=weight)


def op_group_norm(
    x: Tensor, weight: Tensor, bias: Tensor, groups: int, channels_last: bool, eps: float
) -> Tensor:
    if channels_last:
        raise NotImplementedError("GroupNorm takes channels first")
    return apply_layer(tinygrad.nn.GroupNorm(groups, x.shape[1], eps), x, weight=weight, bias=bias)


def op_cast(x: Tensor, dtype: str) -> Tensor:
    return x.cast(dtype_named(dtype))


def op_sum(x: Tensor, axis: int | None, keepdim: bool) -> Tensor:
    return x.sum(axis, keepdim)


def op_mean(x: Tensor, axis: int | None, keepdim: bool) -> Tensor:
    return x.mean(axis, keepdim)


def op_full(shape: list[int], value: float, dtype: str) -> Tensor:
    return tinygrad.Tensor.full(tuple(shape), value, dtype=dtype_named(dtype))


def op_exp(x: Tensor) -> Tensor:
    return x.exp()


def op_softmax(x: Tensor, axis: int) -> Tensor:
    return x.softmax(axis)


def op_concat(x: Tensor, y: Tensor, axis: int) -> Tensor:
    return x.cat(y, dim=axis)


def op_uniform(shape: list[int], low: float, high: float, dtype: str, seed: int) -> Tensor:
    tinygrad.Tensor.manual_seed(seed)
    return tinygrad.Tensor.uniform(tuple(shape), low=low, high=high, dtype=dtype_named(dtype))


def op_gaussian(shape: list[int], mean: float, std: float, dtype: str, seed: int) -> Tensor:
    tinygrad.Tensor.manual_seed(seed)
    return tinygrad.Tensor.normal(tuple(shape), mean=mean, std=std, dtype=dtype_named(dtype))


def binary(method: str) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda x, y: getattr(x, method)(y)


op_equal = binary("__eq__")
op_not_equal = binary("__ne__")
op_less_than = binary("__lt__")
op_less_equal = binary("__le__")
op_greater_than = binary("__gt__")
op_greater_equal = binary("__ge__")
op_matmul = binary("matmul")
op_add = binary("add")
op_multiply = binary("mul")
