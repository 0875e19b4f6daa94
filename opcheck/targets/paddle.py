"""PaddlePaddle 2.6 and 3.x. The ops' bindings, and any file that extends this one, run in its namespace."""

# mypy: disable-error-code="import-not-found"
import inspect
import math  # noqa: F401
import os
import re
from collections.abc import Callable
from typing import Any

import paddle
import paddle.incubate.nn.functional as fused  # noqa: F401
import paddle.nn.functional as F  # noqa: F401

FRAMEWORK = "paddle"
ALL_ARGUMENTS = True
MODES = ("eager", "amp", "compiled", "onednn")

Tensor = Any
NO_KERNEL = (
    r"kernel .{0,200}is not registered",
    r"no kernels which are registered",
    r"does not have (the )?kernel for",
    r"has no grad op",
    r"ops(\.legacy)?' has no attribute",
    r"float16 can only be used on",
    r"Check data type error for op",
    r"The data type of '\w+' in \w+ must be",
    r"type of data we are trying to retrieve",
    r"NOT supported quant",
    r"Type promotion only support",
    r"data type of input must be one of",
    r"must be Tensor, but got int",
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
    # Its handler allocates, so after a kernel has spoilt the heap it hangs where the process should die.
    getattr(paddle, "disable_signal_handler", lambda: None)()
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


def kernels_run() -> list[tuple[str, str]]:
    """Paddle counts them in three dtypes and a rest. It leaves out gradients' kernels, which we infer."""
    core = paddle.base.core
    counted = core.get_low_precision_op_list()
    core.clear_low_precision_op_list()
    paddle.set_flags({"FLAGS_low_precision_op_list": 1})
    endings = ("", "_grad") if settings.pop("differentiated", "") else ("",)
    return [
        (name + ending, dtype)
        for name, counts in counted.items()
        for dtype, count in zip(("float16", "bfloat16", "float32", ""), counts.split(","), strict=True)
        for ending in endings
        if int(count)
    ]


def is_unsupported(error: Exception) -> bool:
    return any(re.search(pattern, str(error), re.DOTALL) for pattern in NO_KERNEL)


def supported_if(condition: Any, limit: str) -> bool:
    """For a binding to state a limit that the framework documents."""
    if not condition:
        raise NotImplementedError(limit)
    return True


def newer(function: Callable[..., Any], needed: bool, **arguments: Any) -> dict[str, Any]:
    """Arguments that older versions lack, if they are needed."""
    lacking = needed and arguments.keys() - inspect.signature(function).parameters.keys()
    supported_if(not lacking, f"this version's {function.__name__} has no {', '.join(arguments)}")
    return arguments if needed else {}


def has_number(*operands: Any) -> bool:
    return any(isinstance(each, int | float) for each in operands)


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
    settings["differentiated"] = "yes"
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


def unary(name: str) -> Callable[[Tensor], Tensor]:
    return lambda x: getattr(paddle, name)(x)


def binary(name: str) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda x, y: getattr(paddle, name)(x, y)
