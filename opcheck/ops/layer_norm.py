from dataclasses import replace

from opcheck.core.bound import Close
from opcheck.core.dtypes import Array
from opcheck.core.op import Input, Op, Setup, Trait, change
from opcheck.ops.normalization import EPS, Normalized, has_normalized_axes, normalized_shape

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
)
