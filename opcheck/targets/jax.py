"""JAX, with 64-bit types on. The ops' bindings, and any file that extends this one, run in its namespace."""

# mypy: disable-error-code="import-not-found"
import itertools
import math  # noqa: F401
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy.special
import numpy as np
from jax import lax  # noqa: F401

FRAMEWORK = "jax"
ALL_ARGUMENTS = True
MODES = ("eager", "compiled")

Tensor = Any
NO_KERNEL = re.compile(
    r"does not accept dtype|[Uu]nsupported (input )?d?type|UNIMPLEMENTED|no available implicit"
)
# JAX documents that it flushes subnormals, and differences of inputs this small fall among them.
NEAR_SUBNORMAL = 2**8
# JAX keeps every kernel that it has compiled, a few megabytes a case.
CALLS_BETWEEN_CLEARINGS = 300
settings: dict[str, Any] = {"mode": "eager"}
calls = itertools.count(1)


def setup(device: str, mode: str) -> None:
    # The order of a sum must not follow a runner's cores, and a GPU is shared with the reference kernels.
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_multi_thread_eigen=false")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")
    if cache := os.environ.get("XDG_CACHE_HOME"):
        jax.config.update("jax_compilation_cache_dir", str(Path(cache, "jax")))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    try:
        jax.config.update("jax_default_device", jax.devices(device)[0])
    except RuntimeError as error:
        raise NotImplementedError(f"this JAX finds no {device} device") from error
    settings["mode"] = mode


def in_mode(op: Callable[..., Any]) -> Any:
    if next(calls) % CALLS_BETWEEN_CLEARINGS == 0:
        jax.clear_caches()
    return jax.jit(op) if settings["mode"] == "compiled" else op


def is_unsupported(error: Exception) -> bool:
    return bool(NO_KERNEL.search(str(error)))


def supported_if(condition: Any, limit: str) -> bool:
    """For a binding to state a limit that the framework documents."""
    if not condition:
        raise NotImplementedError(limit)
    return True


def to_tensor(array: Any, dtype: str, requires_grad: bool) -> Tensor:
    array = array.view(jnp.dtype(dtype))
    if dtype in ("float64", "float32", "bfloat16"):
        with np.errstate(invalid="ignore"):
            sizes = np.abs(array.astype(np.float64))
        limit = float(jnp.finfo(dtype).tiny) * NEAR_SUBNORMAL
        supported_if(not ((sizes > 0) & (sizes < limit)).any(), "JAX flushes subnormals to zero")
    return jax.device_put(array)


def to_numpy(tensor: Tensor) -> Any:
    array = np.asarray(tensor)
    if array.dtype.name.startswith("float8"):
        return array.view(np.uint8), array.dtype.name
    if array.dtype.name == "bfloat16":
        return array.view(np.uint16)
    # Sums of uint8 come in types that the suite lacks.
    return array.astype(np.int64) if array.dtype in (np.uint32, np.uint64) else array


def vjp(function: Callable[..., Any], inputs: list[Tensor], upstream: Tensor) -> list[Tensor]:
    """JAX's complex gradients are the conjugates of other frameworks'."""
    output, pull_back = jax.vjp(function, *inputs)
    return [each.conj() for each in pull_back(upstream.astype(output.dtype).conj())]


def standardized(x: Tensor, axes: Any, eps: float, *parameters: Tensor, **statistics: Tensor) -> Tensor:
    """The default algorithm is documented to lose the variance beside a large mean."""
    supported_if(all(each is None for each in parameters), "standardize has no weight or bias")
    return jax.nn.standardize(x, axes, epsilon=eps, algorithm="stable", **statistics)


def transposed(tensor: Tensor) -> Tensor:
    return tensor.T


def sliced(tensor: Tensor) -> Tensor:
    return tensor[..., 1::2]
