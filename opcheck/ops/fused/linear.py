"""x @ weightᵀ + bias, with a weight of floats, or of int8 and a scale for each output."""

# mypy: disable-error-code="import-not-found"
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.ops.broadcast import unbroadcast
from opcheck.ops.declare import INT8, Array, Close, Input, Op, Setup, Shape, Trait, change, fills

if TYPE_CHECKING:
    import paddle

    from opcheck.targets.paddle import on_gpu, supported_if


def affine(x: Array, weight: Array, bias: Array | None) -> Close:
    shift = 0.0 if bias is None else bias
    return Close(x @ weight.T + shift, np.abs(x) @ np.abs(weight.T) + np.abs(shift), x.shape[-1])


def affine_gradients(pull: Array, force: Array, x: Array, weight: Array) -> dict[str, Close]:
    """`force` is S of the upstream gradient `pull`."""
    rows = (range(x.ndim - 1), range(x.ndim - 1))
    bias = unbroadcast(pull, force, weight.shape[:1])
    return {
        "x": Close(pull @ weight, force @ np.abs(weight), len(weight)),
        "weight": Close(np.tensordot(pull, x, rows), np.tensordot(force, np.abs(x), rows), bias.terms),
        "bias": bias,
    }


def outputs(setup: Setup) -> Shape:
    return (setup.hints.get("outputs", 17 if setup.shape[-1] <= 8192 else 2),)


def packed_outputs(setup: Setup) -> Shape:
    return (setup.hints.get("outputs", 64 if setup.shape[-1] <= 8192 else 2),)


def full_range(weight: Array) -> Array:
    """As quantising by each row's largest magnitude leaves it."""
    weight[:, :1] = 127
    return np.maximum(weight, -127)


def jax_linear(x: Any, weight: Any, bias: Any) -> Any:
    from jax.example_libraries import stax

    supported_if(bias is not None, "Dense has a bias")
    return stax.Dense(len(weight))[1]((weight.T, bias), x)


def paddle_weight_only_linear(x: Any, weight: Any, scale: Any) -> Any:
    supported_if(str(x.dtype).endswith("16"), "x is float16 or bfloat16")
    supported_if(not any(size % 64 for size in weight.shape), "the weight is packed in tiles of 64")
    arch = None if on_gpu() else 80
    # Only this makes the kernel's layout. Each row holds 127, so the integers stay as they are.
    packed, _ = paddle.nn.quant.weight_quantize(weight.cast(x.dtype).T.contiguous(), arch=arch)
    return paddle.nn.quant.weight_only_linear(x, packed, None, scale, arch=arch)


OPERANDS = (
    Input("x"),
    Input("weight", lambda setup: (*outputs(setup), setup.shape[-1]), parameter=True),
    Input("bias", outputs, parameter=True, optional=True),
)
LINEAR = Op(
    "linear",
    inputs=OPERANDS,
    forward=lambda x, weight, bias: {"out": affine(x, weight, bias)},
    backward=lambda upstream, x, weight, bias: affine_gradients(upstream, np.abs(upstream), x, weight),
    traits=Trait.READS_VALUES | Trait.REDUCES | Trait.AUTOCASTS,
    degree=2,
    variants={
        "sequences": change(shape=(2, 3, 33)),
        "vector": change(shape=(33,)),
        "one-output": change(hints={"outputs": 1}),
    },
    rare_variants={f"outputs-{count}": change(hints={"outputs": count}) for count in (0, 129)},
    # A product takes operands of one type.
    accepts=lambda setup: bool(setup.shape) and not setup.parameter_dtype,
    output=lambda setup: ((*setup.shape[:-1], *outputs(setup)), setup.dtype),
    bindings={
        "jax": jax_linear,
        "paddle": "F.linear(x, weight.T, bias)",
        "tinygrad": "x.linear(weight.T, bias)",
        "torch": "F.linear",
    },
)
WEIGHT_ONLY_LINEAR = Op(
    "weight_only_linear",
    inputs=(
        Input("x"),
        Input(
            "weight",
            lambda setup: (*packed_outputs(setup), setup.shape[-1]),
            dtype=INT8,
            fill=fills.between(-127 / 16, 127 / 16),
            within=full_range,
        ),
        Input("scale", packed_outputs, fill=fills.between(2**-8, 2**-5)),
    ),
    forward=lambda x, weight, scale: {"out": affine(x, weight * scale[:, None], None)},
    traits=Trait.READS_VALUES | Trait.REDUCES,
    degree=2,
    dtypes=LINEAR.dtypes[1:],
    shape=(5, 128),
    variants={"odd-outputs": change(hints={"outputs": 7})},
    # Kernels read the weight in whole vectors.
    accepts=lambda setup: len(setup.shape) == 2 and all(setup.shape) and setup.shape[1] % 16 == 0,
    bindings={
        "paddle": paddle_weight_only_linear,
        "torch": "torch._weight_int8pack_mm(x.contiguous(), weight.contiguous(), scale.contiguous())",
    },
)
