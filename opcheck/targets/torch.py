"""PyTorch 2.x. The ops' bindings, and any file that extends this one, run in its namespace."""

# mypy: disable-error-code="import-not-found"
import math  # noqa: F401
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F  # noqa: F401

FRAMEWORK = "torch"
ALL_ARGUMENTS = True
MODES = ("eager", "amp", "compiled")

Tensor = Any
NO_KERNEL = re.compile(
    r"not implemented for|derivative for .* is not implemented|mixed dtype|expected scalar type"
)
# Writing this much empties L2, and keeps the GPU busy while the timed call is queued.
FLUSH_BYTES = 2**30
settings = {"device": "cpu", "mode": "eager"}


def setup(device: str, mode: str) -> None:
    if device in ("cuda", "rocm"):
        if not torch.cuda.is_available() or bool(torch.version.hip) != (device == "rocm"):
            raise NotImplementedError(f"this PyTorch finds no {device} device")
        device = "cuda"
        # Each of these trades bits for speed by design, and all but the first are on by default.
        matmul = torch.backends.cuda.matmul
        matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
        matmul.allow_fp16_reduced_precision_reduction = matmul.allow_bf16_reduced_precision_reduction = False
    elif device != "cpu" and not (hasattr(torch, device) and getattr(torch, device).is_available()):
        raise NotImplementedError(f"this PyTorch finds no {device} device")
    settings.update(device=device, mode=mode)
    if cache := os.environ.get("XDG_CACHE_HOME"):
        os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(Path(cache, "torchinductor")))


def in_mode(op: Callable[..., Any]) -> Any:
    def autocast(**tensors: Tensor) -> Any:
        is_half = any(tensor is not None and tensor.dtype == torch.float16 for tensor in tensors.values())
        with torch.autocast(settings["device"], torch.float16 if is_half else torch.bfloat16):
            return op(**tensors)

    if settings["mode"] == "compiled":
        # Past its limit of recompilations, Dynamo would fall back to eager without a word.
        torch.compiler.reset()
        return torch.compile(op, dynamic=False)
    return autocast if settings["mode"] == "amp" else op


def kernels_run() -> list[tuple[str, str]]:
    """By the older profiler, which starts in microseconds and names no dtype."""
    native = torch._C._profiler
    threads = torch.autograd._disable_profiler_legacy() if torch.autograd._profiler_enabled() else []
    names = {event.name() for events in threads for event in events}
    nothing_more = (False,) * 5
    config = native.ProfilerConfig(native.ProfilerState.CPU, *nothing_more, native._ExperimentalConfig())
    torch.autograd._enable_profiler_legacy(config)
    return [(name.removeprefix("aten::"), "") for name in names if name.startswith("aten::")]


def is_unsupported(error: Exception) -> bool:
    return bool(NO_KERNEL.search(str(error)))


def supported_if(condition: Any, limit: str) -> bool:
    """For a binding to state a limit that the framework documents."""
    if not condition:
        raise NotImplementedError(limit)
    return True


def has_number(*operands: Any) -> bool:
    return any(isinstance(each, int | float) for each in operands)


def to_tensor(array: Any, dtype: str, requires_grad: bool) -> Tensor:
    return _host(array, getattr(torch, dtype)).to(settings["device"], copy=True).requires_grad_(requires_grad)


def to_numpy(tensor: Tensor) -> Any:
    tensor = tensor.detach().cpu().resolve_conj().resolve_neg()
    if (dtype := str(tensor.dtype).removeprefix("torch.")).startswith("float8"):
        return tensor.view(torch.uint8).numpy(), dtype
    return tensor.view(torch.int16).numpy().view(np.uint16) if dtype == "bfloat16" else tensor.numpy()


def _host(array: Any, dtype: Any) -> Tensor:
    return torch.from_numpy(array.view(np.int16) if array.dtype == np.uint16 else array).view(dtype)


def from_chunks(
    chunks: Iterator[tuple[int, Any]], shape: list[int], dtype: str, requires_grad: bool
) -> Tensor:
    tensor = torch.empty(shape, dtype=getattr(torch, dtype), device=settings["device"])
    for start, chunk in chunks:
        tensor.view(-1)[start : start + chunk.size].copy_(_host(chunk, tensor.dtype))
    return tensor.requires_grad_(requires_grad)


def reader(tensor: Tensor) -> tuple[Any, str, Callable[[int, Any], Any]]:
    flat = tensor.detach().reshape(-1)
    dtype = str(flat.dtype).removeprefix("torch.")
    return tensor.shape, dtype, lambda start, into: _host(into, flat.dtype).copy_(flat[start:][: into.size])


def release() -> None:
    if settings["device"] == "cuda":
        torch.cuda.empty_cache()


def device_seconds(call: Callable[[], Any]) -> float:
    module = getattr(torch, settings["device"])
    start, end = module.Event(enable_timing=True), module.Event(enable_timing=True)
    torch.zeros(FLUSH_BYTES // 4, device=settings["device"])
    start.record()
    call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1000


def gradients(output: Tensor, upstream: Tensor, inputs: list[Tensor]) -> Any:
    return torch.autograd.grad(output, inputs, upstream, allow_unused=True)


def transposed(tensor: Tensor) -> Tensor:
    return tensor.permute(*reversed(range(tensor.ndim)))


def sliced(tensor: Tensor) -> Tensor:
    return tensor[..., 1::2]


def blank(shape: list[int], dtype: str, seed: int) -> Tensor:
    torch.manual_seed(seed)
    return torch.empty(shape, dtype=getattr(torch, dtype), device=settings["device"])


def unary(name: str) -> Callable[[Tensor], Tensor]:
    return lambda x: getattr(torch, name)(x)


def binary(name: str) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda x, y: getattr(torch, name)(x, y)
