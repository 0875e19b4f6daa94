"""To and from 8-bit integers, where x = (q − zero_point) · scale, with one scale or one for each channel."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opcheck.core.bound import BASE_FACTOR
from opcheck.ops.declare import (
    BF16,
    F16,
    F32,
    INT8,
    INT32,
    UINT8,
    Array,
    Close,
    ElementType,
    Input,
    Integers,
    Op,
    Setup,
    Shape,
    change,
    fills,
)

NARROW_AND_F32 = (F32, F16, BF16)
# With this, ordinary values pass both ends of an int8.
SCALE = 3 / 256


def along(x: Array, values: Array | float, axis: int | None) -> Array:
    """One value, or one for each channel, ready to broadcast."""
    return np.reshape(
        values, [-1 if each == axis else 1 for each in range(x.ndim)] if np.ndim(values) else ()
    )


def levels(x: Array, scale: Array, zero_point: Array, to: ElementType) -> tuple[Array, Array]:
    """The nearest, twice. Near a half they differ, as the quotient's own error may tip it either way."""
    quotient, limits = np.nan_to_num(x / scale).clip(-512, 512), np.iinfo(to.numpy)
    slack = BASE_FACTOR * F32.eps * (np.abs(quotient) + np.abs(zero_point))
    low, high = (
        np.asarray(np.clip(np.rint(quotient + each) + zero_point, limits.min, limits.max))
        for each in (-slack, slack)
    )
    return low, high


def quantize(x: Array, scale: Array, zero_point: Array, to: ElementType) -> Integers:
    low, high = levels(x, scale, zero_point, to)
    # What a NaN becomes as an integer is not defined.
    return Integers(low, (to,), np.where(np.isnan(x), np.inf, high - low))


def dequantize(x: Array, scale: Array, zero_point: Array) -> Close:
    return Close(
        np.asarray((x - zero_point) * scale), (np.abs(x) + np.abs(zero_point)) * scale, dtypes=(F32,)
    )


def fake_quantize(x: Array, scale: Array, zero_point: Array, to: ElementType) -> Close:
    low, high = (dequantize(each, scale, zero_point) for each in levels(x, scale, zero_point, to))
    return Close(low.value, np.abs(low.value), also=high.value, leeway=np.where(np.isnan(x), np.inf, 0))


def channels(setup: Setup) -> Shape:
    return (setup.shape[setup.attributes["axis"]],)


def _pair(
    name: str, oracle: Callable[..., Any], paddle: str, torch: tuple[str, str], **fields: Any
) -> list[Op]:
    """The op per tensor and per channel. Paddle's layers take the value that 127 stands for."""

    def forward(
        x: Array, scale: Any, zero_point: Any, axis: int | None = None, **rest: Any
    ) -> dict[str, Any]:
        return {"out": oracle(x, along(x, scale, axis), along(x, zero_point, axis), **rest)}

    target = fields.pop("attributes", {})
    unsigned = {"to": UINT8} if target else {}
    is_signed = "to == 'int8'" if target else "x.dtype == paddle.int8"
    is_symmetric = f"supported_if({is_signed} and not {{}}, 'the layer is symmetric') and "
    per_tensor = Op(
        name.format("tensor"),
        inputs=(Input("x"),),
        forward=forward,
        attributes={"scale": SCALE, "zero_point": 0, **target},
        variants={"zero-point": change(attributes={"zero_point": 100, **unsigned})},
        bindings={
            "paddle": is_symmetric.format("zero_point") + paddle.format("[scale * 127], [0]"),
            "torch": torch[0],
        },
        **fields,
    )
    per_channel = Op(
        name.format("channel"),
        inputs=(
            Input("x"),
            Input("scale", channels, dtype=F32, fill=fills.between(SCALE / 2, SCALE * 4)),
            Input("zero_point", channels, dtype=INT32, below=lambda setup: setup.hints.get("zero_points", 1)),
        ),
        forward=forward,
        attributes={"axis": 0, **target},
        variants={
            "second-axis": change(attributes={"axis": 1}),
            "zero-points": change(attributes=unsigned, hints={"zero_points": 128}),
        },
        accepts=lambda setup: len(setup.shape) > setup.attributes["axis"] and channels(setup) > (0,),
        bindings={
            "paddle": is_symmetric.format("zero_point.cast('bool').any()")
            + paddle.format("scale * 127, zero_point.cast('float32'), axis"),
            "torch": torch[1],
        },
        **fields,
    )
    return [per_tensor, per_channel]


QUANTER, DEQUANTER = (f"paddle.nn.quant.format.Linear{each}({{0}})" for each in ("Quanter", "Dequanter"))
ONLY_F32 = "supported_if(x.dtype == torch.float32, 'it takes float32') and "
QTYPE = "getattr(torch, 'q' + to)"
RANGE = "torch.iinfo(getattr(torch, to)).min, torch.iinfo(getattr(torch, to)).max"

QUANTIZE = _pair(
    "quantize_per_{}",
    quantize,
    f"{QUANTER}(x).cast('int8')",
    (
        f"{ONLY_F32}torch.quantize_per_tensor(x, scale, zero_point, {QTYPE}).int_repr()",
        f"{ONLY_F32}torch.quantize_per_channel(x, scale, zero_point, axis, {QTYPE}).int_repr()",
    ),
    attributes={"to": INT8},
    dtypes=NARROW_AND_F32,
)
DEQUANTIZE = _pair(
    "dequantize_per_{}",
    dequantize,
    f"{DEQUANTER}(x.cast('float32'))",
    (
        "torch._make_per_tensor_quantized_tensor(x, scale, zero_point).dequantize()",
        "torch._make_per_channel_quantized_tensor(x, scale.double(), zero_point.long(), axis).dequantize()",
    ),
    dtypes=(INT8, UINT8),
)
# Its straight-through gradient is not the slope of its output, and is not tested.
FAKE_QUANTIZE = _pair(
    "fake_quantize_per_{}_affine",
    fake_quantize,
    f"paddle.nn.quant.format.LinearQuanterDequanter({QUANTER}, {DEQUANTER})(x)",
    (
        f"torch.fake_quantize_per_tensor_affine(x, scale, zero_point, {RANGE})",
        f"torch.fake_quantize_per_channel_affine(x, scale, zero_point, axis, {RANGE})",
    ),
    attributes={"to": INT8},
    dtypes=NARROW_AND_F32,
)
