"""To and from float8, where x = q · scale, and the product of two such matrices."""

# mypy: disable-error-code="import-not-found"
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.ops.declare import (
    F32,
    FLOAT8_E4M3,
    FLOAT8_E5M2,
    FLOAT8S,
    Array,
    Close,
    ElementType,
    Input,
    Op,
    Setup,
    Shape,
    Trait,
    change,
    fills,
)
from opcheck.ops.fused.linear import affine
from opcheck.ops.fused.quantize import NARROW_AND_F32, along

if TYPE_CHECKING:
    import paddle
    import torch

    from opcheck.targets.paddle import supported_if


def quantize(x: Array, scale: Array, axis: int | None, to: ElementType) -> dict[str, Close]:
    """What is past the type's range becomes its largest value."""
    value = np.asarray(np.clip(x / along(x, scale, axis), -to.largest, to.largest))
    return {"out": Close(value, np.abs(value), dtypes=(to,))}


def dequantize(x: Array, scale: Array, axis: int | None) -> dict[str, Close]:
    value = np.asarray(x * along(x, scale, axis))
    return {"out": Close(value, np.abs(value), dtypes=(F32,))}


def scaled_mm(x: Array, weight: Array, x_scale: Array, weight_scale: Array) -> dict[str, Close]:
    product = affine(x * x_scale, weight * weight_scale, None)
    return {"out": Close(product.value, product.scale, product.terms, dtypes=(F32,))}


def scales(setup: Setup) -> Shape:
    axis = setup.attributes["axis"]
    return () if axis is None else (setup.shape[axis],)


def has_channels(setup: Setup) -> bool:
    axis = setup.attributes["axis"]
    return bool(axis is None or (len(setup.shape) > axis and setup.shape[axis]))


def paddle_quantize(x: Any, scale: Any, axis: int | None, to: str) -> Any:
    supported_if(hasattr(paddle, to), "this version has no float8")
    largest, bits = (448, (4, 3)) if "e4m3" in to else (57344, (5, 2))
    return paddle.nn.quant.format.LinearQuanter(scale * largest, 0, axis, bits)(x).cast(to)


def paddle_dequantize(x: Any, scale: Any, axis: int | None) -> Any:
    largest, bits = (448, (4, 3)) if "e4m3" in str(x.dtype) else (57344, (5, 2))
    return paddle.nn.quant.format.LinearDequanter(scale * largest, 0, axis, bits)(x.cast("float32"))


def torch_scaled_mm(x: Any, weight: Any, x_scale: Any, weight_scale: Any) -> Any:
    is_taken = x.dtype == torch.float8_e4m3fn and not x.shape[1] % 16
    supported_if(is_taken or x.device.type == "cpu", "cuBLAS takes e4m3, in multiples of 16")
    return torch._scaled_mm(
        x.contiguous(), weight.contiguous().T, x_scale, weight_scale, out_dtype=torch.float32
    )


def _scale(name: str, shape: Any = lambda setup: ()) -> Input:
    # With this, ordinary values pass both ends of e4m3.
    return Input(name, shape, dtype=F32, fill=fills.between(2**-9, 2**-7))


PER_CHANNEL = {
    f"per-{name}": change(attributes={"axis": axis}) for axis, name in enumerate(("row", "column"))
}

QUANTIZE_FLOAT8 = Op(
    "quantize_float8",
    inputs=(Input("x"), _scale("scale", scales)),
    forward=quantize,
    dtypes=NARROW_AND_F32,
    attributes={"axis": None, "to": FLOAT8_E4M3},
    variants={
        **PER_CHANNEL,
        "e5m2": change(attributes={"to": FLOAT8_E5M2}),
        "e5m2-of-hundreds": change(attributes={"to": FLOAT8_E5M2}, values=fills.hundreds),
        "to-subnormals": change(values=fills.between(-(2**-14), 2**-14)),
    },
    accepts=has_channels,
    bindings={"paddle": paddle_quantize},
)
DEQUANTIZE_FLOAT8 = Op(
    "dequantize_float8",
    inputs=QUANTIZE_FLOAT8.inputs,
    forward=dequantize,
    traits=Trait.NONE,
    dtypes=FLOAT8S,
    attributes={"axis": None},
    variants=PER_CHANNEL,
    main_variants={"every-pattern": change(shape=(16, 16), values=fills.all_patterns)},
    accepts=has_channels,
    bindings={"paddle": paddle_dequantize},
)
SCALED_MM = Op(
    "scaled_mm",
    inputs=(
        Input("x"),
        Input("weight", lambda setup: (32, setup.shape[-1])),
        _scale("x_scale"),
        _scale("weight_scale"),
    ),
    forward=scaled_mm,
    traits=Trait.NONE,
    dtypes=FLOAT8S,
    shape=(5, 64),
    variants={"equal-terms": change(shape=(2, 4096), values=fills.ones)},
    accepts=lambda setup: len(setup.shape) == 2 and all(setup.shape),
    bindings={"torch": torch_scaled_mm},
)
