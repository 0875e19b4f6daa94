"""norm(x + residual_alpha · residual + input_bias) · weight + bias, optionally quantised to int8."""

from dataclasses import replace
from functools import partial

import numpy as np

from opcheck.core.bound import Close
from opcheck.core.dtypes import Array
from opcheck.core.expectation import Expectation
from opcheck.core.op import Input, Op, Setup, change, without
from opcheck.core.quantized import INT8_LIMIT, Quantized
from opcheck.ops.broadcast import unbroadcast
from opcheck.ops.layer_norm import LAYER_NORM, NORM
from opcheck.ops.normalization import EPS, Normalized, has_normalized_axes, normalized_shape


def summed(x: Array, residual: Array | None, input_bias: Array | None, residual_alpha: float) -> Close:
    terms = [
        x,
        0.0 if residual is None else residual_alpha * residual,
        0.0 if input_bias is None else input_bias,
    ]
    return Close(np.asarray(sum(terms)), np.asarray(sum(np.abs(term) for term in terms)))


def forward(
    x: Array,
    residual: Array | None,
    input_bias: Array | None,
    weight: Array | None,
    bias: Array | None,
    axis: int,
    eps: float,
    residual_alpha: float,
    quant_scale: float | None,
    *,
    centre: bool,
) -> dict[str, Expectation]:
    total = summed(x, residual, input_bias, residual_alpha)
    normalized = Normalized(total.value, axis, eps, centre=centre, size=total.scale)
    out = normalized.output(weight, bias)
    return {
        "out": Quantized(out, quant_scale) if quant_scale else out,
        **({} if residual is None else {"residual_out": total}),
        **normalized.statistics(),
    }


def backward(
    upstream: Array,
    x: Array,
    residual: Array | None,
    input_bias: Array | None,
    weight: Array | None,
    bias: Array | None,
    axis: int,
    eps: float,
    residual_alpha: float,
    quant_scale: None,
    *,
    centre: bool,
) -> dict[str, Close]:
    total = summed(x, residual, input_bias, residual_alpha)
    normalized = Normalized(total.value, axis, eps, centre=centre, size=total.scale)
    gradients = normalized.gradients(upstream, weight, bias)
    inner = gradients["x"]
    gradients["residual"] = Close(
        inner.value * residual_alpha, inner.scale * abs(residual_alpha), inner.terms
    )
    if input_bias is not None:
        gradients["input_bias"] = unbroadcast(inner.value, inner.scale, input_bias.shape, inner.terms)
    return gradients


def accepts(setup: Setup) -> bool:
    return has_normalized_axes(setup) and not (setup.backward and setup.attributes["quant_scale"])


FUSED_LAYER_NORM = Op(
    "fused_layer_norm",
    inputs=(
        Input("x"),
        Input("residual", optional=True),
        Input("input_bias", normalized_shape, optional=True),
        *LAYER_NORM.inputs[1:],
    ),
    forward=partial(forward, centre=True),
    backward=partial(backward, centre=True),
    traits=NORM,
    degree=2,
    attributes={"axis": -1, "eps": EPS, "residual_alpha": 1.0, "quant_scale": None},
    main_variants={
        "weight-only": without("residual", "input_bias", "bias"),
        "residual-and-weight": without("input_bias", "bias"),
    },
    variants={
        **LAYER_NORM.variants,
        "unfused": change(absent=frozenset({"residual", "input_bias"})),
        "scaled-residual": change(attributes={"residual_alpha": 1.75}),
        # Large enough that some elements are clipped.
        "int8": change(attributes={"quant_scale": INT8_LIMIT / 2}),
    },
    rare_variants=LAYER_NORM.rare_variants,
    accepts=accepts,
)
FUSED_RMS_NORM = replace(
    FUSED_LAYER_NORM,
    name="fused_rms_norm",
    forward=partial(forward, centre=False),
    backward=partial(backward, centre=False),
)
