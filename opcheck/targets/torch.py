"""PyTorch 2.x."""

# mypy: disable-error-code="import-not-found"
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

FRAMEWORK = "torch"
MODES = ("eager", "amp", "compiled")

Tensor = Any
NO_KERNEL = re.compile(r"not implemented for|mixed dtype|expected scalar type")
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


def is_unsupported(error: Exception) -> bool:
    return bool(NO_KERNEL.search(str(error)))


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


def op_layer_norm(x: Tensor, weight: Tensor, bias: Tensor, axis: int, eps: float) -> Tensor:
    return F.layer_norm(x, x.shape[axis:], weight, bias, eps)


def op_rms_norm(x: Tensor, weight: Tensor, axis: int, eps: float) -> Tensor:
    return F.rms_norm(x, x.shape[axis:], weight, eps)


def op_group_norm(
    x: Tensor, weight: Tensor, bias: Tensor, groups: int, channels_last: bool, eps: float
) -> Tensor:
    if channels_last:
        # To PyTorch this is a matter of strides, by which it picks its channels-last kernel.
        return F.group_norm(x.movedim(-1, 1), groups, weight, bias, eps).movedim(1, -1)
    return F.group_norm(x, groups, weight, bias, eps)


def op_cast(x: Tensor, dtype: str) -> Tensor:
    return x.to(getattr(torch, dtype))


def op_sum(x: Tensor, axis: int | None, keepdim: bool) -> Tensor:
    return torch.sum(x, axis, keepdim)


def op_mean(x: Tensor, axis: int | None, keepdim: bool) -> Tensor:
    return torch.mean(x, axis, keepdim)


def op_full(shape: list[int], value: float, dtype: str) -> Tensor:
    return torch.full(shape, value, dtype=getattr(torch, dtype), device=settings["device"])


def op_logit(x: Tensor, eps: float | None) -> Tensor:
    return torch.logit(x, eps)


def op_softmax(x: Tensor, axis: int) -> Tensor:
    return torch.softmax(x, axis)


def op_concat(x: Tensor, y: Tensor, axis: int) -> Tensor:
    return torch.cat([x, y], axis)


def blank(shape: list[int], dtype: str, seed: int) -> Tensor:
    torch.manual_seed(seed)
    return torch.empty(shape, dtype=getattr(torch, dtype), device=settings["device"])


def op_uniform(shape: list[int], low: float, high: float, dtype: str, seed: int) -> Tensor:
    return blank(shape, dtype, seed).uniform_(low, high)


def op_gaussian(shape: list[int], mean: float, std: float, dtype: str, seed: int) -> Tensor:
    return blank(shape, dtype, seed).normal_(mean, std)


def unary(name: str) -> Callable[[Tensor], Tensor]:
    return lambda x: getattr(torch, name)(x)


def binary(name: str) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda x, y: getattr(torch, name)(x, y)


op_shape = unary("_shape_as_tensor")
op_exp = unary("exp")
op_expm1 = unary("expm1")
op_equal = binary("eq")
op_not_equal = binary("ne")
op_less_than = binary("lt")
op_less_equal = binary("le")
op_greater_than = binary("gt")
op_greater_equal = binary("ge")
op_matmul = binary("matmul")
op_add = binary("add")
op_multiply = binary("mul")
