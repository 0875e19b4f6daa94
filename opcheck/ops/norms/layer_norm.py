# mypy: disable-error-code="import-not-found"
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from opcheck.core.bound import Close
from opcheck.core.dtypes import F32, Array
from opcheck.core.op import Input, Op, Setup, Trait, change
from opcheck.gpu import norm_plans
from opcheck.ops.norms.normalization import EPS, Normalized, has_normalized_axes, normalized_shape
from opcheck.ops.sizes import LARGEST, ROWS, large, large_rows, model, model_norms

if TYPE_CHECKING:
    import tinygrad

    from opcheck.targets.tinygrad import apply_layer

NORM = Trait.READS_VALUES | Trait.REDUCES | Trait.CENTRES


def forward(x: Array, weight: Array | None, bias: Array | None, axis: int, eps: float) -> dict[str, Close]:
    normalized = Normalized(x, axis, eps, centre=True)
    return {"out": normalized.output(weight, bias), **normalized.statistics()}


def backward(
    upstream: Array, x: Array, weight: Array | None, bias: Array | None, axis: int, eps: float
) -> dict[str, Close]:
    return Normalized(x, axis, eps, centre=True).gradients(upstream, weight, bias)


def over_two_axes(setup: Setup) -> Setup:
    return replace(setup, shape=(2, *setup.shape), attributes={**setup.attributes, "axis": -2})


def tinygrad_layer_norm(x: Any, weight: Any, bias: Any, axis: int, eps: float) -> Any:
    layer = tinygrad.nn.LayerNorm(x.shape[axis:], eps, weight is not None)
    return apply_layer(layer, x, weight=weight, bias=bias)


VARIANTS = {"two-axes": over_two_axes}
RARE_VARIANTS = {"large-eps": change(attributes={"eps": 2.0**-10})}

LAYER_NORM = Op(
    "layer_norm",
    inputs=(
        Input("x"),
        Input("weight", normalized_shape, parameter=True, optional=True),
        Input("bias", normalized_shape, parameter=True, optional=True),
    ),
    forward=forward,
    backward=backward,
    traits=NORM,
    degree=2,
    attributes={"axis": -1, "eps": EPS},
    variants=VARIANTS,
    rare_variants=RARE_VARIANTS,
    accepts=has_normalized_axes,
    bindings={
        "jax": "standardized(x, tuple(range(axis, 0)), eps, weight, bias)",
        "paddle": "F.layer_norm(x, x.shape[axis:], flat(weight), flat(bias), eps)",
        "tinygrad": tinygrad_layer_norm,
        "torch": "F.layer_norm(x, x.shape[axis:], weight, bias, eps)",
    },
    kernels=norm_plans.Norm(),
    # CPU builds have few kernels in 16 bits.
    large=(*large_rows(backward=True), large("past-2e31", F32, ROWS["past-2e31"][1], backward=True)),
    model=(*model_norms(), model(LARGEST)),
)
