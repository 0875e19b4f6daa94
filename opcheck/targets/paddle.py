"""PaddlePaddle 2.6 and 3.x."""

# mypy: disable-error-code="import-not-found"
import math
import os
import re
from collections.abc import Callable
from typing import Any

import paddle
import paddle.incubate.nn.functional as fused
import paddle.nn.functional as F

FRAMEWORK = "paddle"
MODES = ("eager", "amp", "compiled", "onednn")

Tensor = Any
NO_KERNEL = (
    r"kernel .{0,200}is not registered",
    r"no kernels which are registered",
    r"does not have (the )?kernel for",
    r"has no grad op",
    r"float16 can only be used on",
    r"Check data type error for op",
    r"The data type of '\w+' in \w+ must be",
    r"type of data we are trying to retrieve",
    r"NOT supported quant",
    # 2.6 has no way from _C_ops into its static graphs.
    r"must be OpResult, but got Variable",
)
INT8_LIMIT = 127.0
# Writing this much empties L2, and keeps the GPU busy while the timed call is queued.
FLUSH_BYTES = 2**30
settings = {"mode": "eager"}


def setup(device: str, mode: str) -> None:
    if device in ("cuda", "rocm"):
        if not paddle.device.cuda.device_count() or paddle.is_compiled_with_rocm() != (device == "rocm"):
            raise NotImplementedError(f"this Paddle finds no {device} device")
        device = "gpu"
        # Both allow TF32 by default, which keeps 10 of a float32's 23 bits.
        paddle.base.core.set_cublas_switch(False)
        paddle.base.core.set_cudnn_switch(False)
    try:
        paddle.set_device(device)
    except ValueError as error:
        raise NotImplementedError(f"this Paddle finds no {device} device") from error
    settings["mode"] = mode
    # Or to_static raises every exception anew, and whose it was is lost.
    os.environ["TRANSLATOR_DISABLE_NEW_ERROR"] = "1"
    if mode == "onednn":
        renamed = hasattr(paddle.base.core, "is_compiled_with_onednn")
        paddle.set_flags({"FLAGS_use_onednn" if renamed else "FLAGS_use_mkldnn": True})
    if mode == "compiled":
        paddle.base.core._set_prim_all_enabled(True)


def in_mode(op: Callable[..., Any]) -> Callable[..., Any]:
    def autocast(**tensors: Tensor) -> Any:
        is_half = any(tensor is not None and tensor.dtype == paddle.float16 for tensor in tensors.values())
        with paddle.amp.auto_cast(dtype="float16" if is_half else "bfloat16"):
            return op(**tensors)

    def static(**tensors: Tensor) -> Any:
        present = {name: tensor for name, tensor in tensors.items() if tensor is not None}

        def traced(values: list[Tensor]) -> Any:
            result = op(**{**tensors, **dict(zip(present, values, strict=True))})
            # 3.x crashes or hangs on a graph that ends in a oneDNN op, whichever op that is.
            return paddle.utils.map_structure(paddle.assign, result)

        # Traced as it is: there is no control flow on tensors to rewrite.
        graph = paddle.jit.to_static(paddle.jit.not_to_static(traced), backend=None, full_graph=True)
        return graph(list(present.values()))

    # Only the static graph's executor picks oneDNN kernels.
    return {"amp": autocast, "compiled": static, "onednn": static}.get(settings["mode"], op)


def is_unsupported(error: Exception) -> bool:
    return any(re.search(pattern, str(error), re.DOTALL) for pattern in NO_KERNEL)


def to_tensor(array: Any, dtype: str, requires_grad: bool) -> Tensor:
    tensor = paddle.to_tensor(array, stop_gradient=not requires_grad)
    return tensor.view(getattr(paddle, dtype)) if dtype.startswith("float8") else tensor


def to_numpy(tensor: Tensor) -> Any:
    if (dtype := str(tensor.dtype).removeprefix("paddle.")).startswith("float8"):
        return tensor.numpy().view("uint8"), dtype
    return tensor.numpy()


def on_gpu() -> bool:
    return bool(paddle.get_device().startswith("gpu"))


def release() -> None:
    if on_gpu():
        paddle.device.cuda.empty_cache()


def device_seconds(call: Callable[[], Any]) -> float:
    start, end = paddle.device.Event(enable_timing=True), paddle.device.Event(enable_timing=True)
    paddle.zeros([FLUSH_BYTES // 4], "float32")
    start.record()
    call()
    end.record()
    end.synchronize()
    # Paddle 2.6 always says 0, and its ops then go untimed.
    return float(start.elapsed_time(end)) / 1000


def gradients(output: Tensor, upstream: Tensor, inputs: list[Tensor]) -> Any:
    if output.stop_gradient:
        raise NotImplementedError("the op has no backward pass")
    upstream = upstream if upstream.dtype == output.dtype else upstream.cast(output.dtype)
    return paddle.grad([output], inputs, [upstream], allow_unused=True)


def transposed(tensor: Tensor) -> Tensor:
    return paddle.transpose(tensor, list(reversed(range(tensor.ndim))))


def sliced(tensor: Tensor) -> Tensor:
    return tensor[..., 1::2]


def flat(parameter: Tensor) -> Tensor:
    return parameter if parameter is None or parameter.ndim == 1 else parameter.flatten()


def wide(parameter: Tensor) -> Tensor:
    """The fused layer norms take float32 weights with 16-bit data. Widening changes no value."""
    is_narrow = parameter is not None and re.search("16$", str(parameter.dtype))
    return flat(parameter.cast("float32") if is_narrow else parameter)


def op_layer_norm(x: Tensor, weight: Tensor, bias: Tensor, axis: int, eps: float) -> Tensor:
    return F.layer_norm(x, x.shape[axis:], flat(weight), flat(bias), eps)


def op_rms_norm(x: Tensor, weight: Tensor, axis: int, eps: float) -> Tensor:
    result = F.rms_norm(x, x.shape[axis:], weight, eps)
    return result[0] if isinstance(result, tuple | list) else result


def op_group_norm(
    x: Tensor, weight: Tensor, bias: Tensor, groups: int, channels_last: bool, eps: float
) -> Tensor:
    if hasattr(F, "group_norm"):
        positions = ("L", "HW", "DHW")[x.ndim - 3]
        return F.group_norm(
            x, groups, eps, weight, bias, f"N{positions}C" if channels_last else f"NC{positions}"
        )
    # Before 3.0 there is only the layer, which takes these two names at any rank.
    channels, layout = (x.shape[-1], "NHWC") if channels_last else (x.shape[1], "NCHW")
    if not paddle.in_dynamic_mode():
        raise NotImplementedError("the layer cannot be made inside a static graph")
    layer = paddle.nn.GroupNorm(groups, channels, eps, False, False, layout)
    vars(layer).update(weight=weight, bias=bias)
    if channels_last and x.ndim != 4 and on_gpu():
        # There the 16-bit kernels read exactly four sizes, whatever the rank.
        return layer(x.reshape([x.shape[0], math.prod(x.shape[1:-1]), 1, channels])).reshape(x.shape)
    return layer(x)


def fused_options(
    x: Tensor, residual: Tensor, input_bias: Tensor, axis: int, quant_scale: float | None
) -> Any:
    # 2.6 has neither the function nor these kernels.
    if paddle.get_device() == "cpu" and not getattr(paddle.base.core, "supports_avx512f", lambda: True)():
        raise NotImplementedError("the CPU kernel needs AVX-512, and kills the process without it")
    if residual is None and input_bias is not None:
        raise NotImplementedError("the bias is added only along with a residual")
    options = {"begin_norm_axis": x.ndim + axis, "bias": input_bias, "residual": residual}
    if quant_scale:
        options.update(
            quant_scale=quant_scale / INT8_LIMIT, quant_max_bound=INT8_LIMIT, quant_min_bound=-INT8_LIMIT
        )
    return options


def fused_outputs(result: Any, names: list[str], residual: Tensor) -> dict[str, Tensor]:
    """How many outputs there are depends on the version and the mode."""
    outputs = dict(zip(names, result if isinstance(result, tuple | list) else [result], strict=False))
    return {
        name: tensor for name, tensor in outputs.items() if name != "residual_out" or residual is not None
    }


def op_fused_layer_norm(
    x: Tensor,
    residual: Tensor,
    input_bias: Tensor,
    weight: Tensor,
    bias: Tensor,
    axis: int,
    eps: float,
    residual_alpha: float,
    quant_scale: float | None,
) -> dict[str, Tensor]:
    if weight is None and bias is None:
        raise NotImplementedError("with neither weight nor bias, the op by design only adds")
    options = fused_options(x, residual, input_bias, axis, quant_scale)
    result = fused.fused_layer_norm(x, wide(weight), wide(bias), eps, residual_alpha, **options)
    # In the output named `variance`, the CPU and the quantising kernels leave 1 / sqrt(variance + eps).
    spread = "variance" if on_gpu() and not quant_scale else "rstd"
    return fused_outputs(result, ["out", "residual_out", "mean", spread], residual)


def op_fused_rms_norm(
    x: Tensor,
    residual: Tensor,
    input_bias: Tensor,
    weight: Tensor,
    bias: Tensor,
    axis: int,
    eps: float,
    residual_alpha: float,
    quant_scale: float | None,
) -> dict[str, Tensor]:
    if weight is None or residual_alpha != 1:
        raise NotImplementedError("the op needs a weight, and does not scale the residual")
    options = fused_options(x, residual, input_bias, axis, quant_scale)
    result = fused.fused_rms_norm(x, flat(weight), flat(bias), eps, **options)
    return fused_outputs(result, ["out", "residual_out"], residual)


def op_fused_bias_dropout_residual_layer_norm(
    x: Tensor,
    residual: Tensor,
    input_bias: Tensor,
    weight: Tensor,
    bias: Tensor,
    eps: float,
    dropout: float,
    training: bool,
) -> Tensor:
    return fused.fused_bias_dropout_residual_layer_norm(
        x, residual, input_bias, wide(weight), wide(bias), dropout, eps, training
    )


def op_cast(x: Tensor, dtype: str) -> Tensor:
    return paddle.cast(x, dtype)


def op_full(shape: list[int], value: float, dtype: str) -> Tensor:
    return paddle.full(shape, value, dtype)


def op_full_batch_size_like(x: Tensor, shape: list[int], value: float, dtype: str) -> Tensor:
    # No public function has reached this kernel since `fluid` was removed.
    kind, place = getattr(paddle, dtype), paddle.framework._current_expected_place()
    return paddle._C_ops.full_batch_size_like(x, shape, kind, value, 0, 0, place)


def op_logit(x: Tensor, eps: float | None) -> Tensor:
    return paddle.logit(x, eps)


def op_squared_l2_norm(x: Tensor) -> Tensor:
    return paddle._C_ops.squared_l2_norm(x).reshape([])


def op_sum(x: Tensor, axis: int | None, keepdim: bool) -> Tensor:
    return paddle.sum(x, axis, None, keepdim)


def op_mean(x: Tensor, axis: int | None, keepdim: bool) -> Tensor:
    return paddle.mean(x, axis, keepdim)


def op_softmax(x: Tensor, axis: int) -> Tensor:
    return F.softmax(x, axis)


def op_concat(x: Tensor, y: Tensor, axis: int) -> Tensor:
    return paddle.concat([x, y], axis)


def op_uniform(shape: list[int], low: float, high: float, dtype: str, seed: int) -> Tensor:
    paddle.seed(seed)
    return paddle.uniform(shape, dtype, low, high)


def op_gaussian(shape: list[int], mean: float, std: float, dtype: str, seed: int) -> Tensor:
    paddle.seed(seed)
    return paddle.tensor.random.gaussian(shape, mean, std, dtype=dtype)


def unary(name: str) -> Callable[[Tensor], Tensor]:
    return lambda x: getattr(paddle, name)(x)


def binary(name: str) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda x, y: getattr(paddle, name)(x, y)


op_shape = unary("shape")
op_exp = unary("exp")
op_expm1 = unary("expm1")
op_equal = binary("equal")
op_not_equal = binary("not_equal")
op_less_than = binary("less_than")
op_less_equal = binary("less_equal")
op_greater_than = binary("greater_than")
op_greater_equal = binary("greater_equal")
op_matmul = binary("matmul")
op_add = binary("add")
op_multiply = binary("multiply")
