"""norm(x + residual_alpha · residual + input_bias) · weight + bias, optionally quantised to int8."""

# mypy: disable-error-code="import-not-found"
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.core.bound import Close
from opcheck.core.dtypes import BF16, Array
from opcheck.core.expectation import Expectation
from opcheck.core.op import Input, Op, Setup, change, without
from opcheck.core.quantized import INT8_LIMIT, Quantized
from opcheck.gpu import norm_plans
from opcheck.ops.broadcast import unbroadcast
from opcheck.ops.norms.layer_norm import LAYER_NORM, NORM
from opcheck.ops.norms.normalization import EPS, Normalized, has_normalized_axes, normalized_shape
from opcheck.ops.sizes import LARGEST, USUAL, large_rows, model, model_norms

if TYPE_CHECKING:
    import paddle

    from opcheck.targets.paddle import flat, fused_options, fused_outputs, on_gpu, wide

FORMS = {
    "weight-only": without("residual", "input_bias", "bias"),
    "residual-and-weight": without("input_bias", "bias"),
}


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


def paddle_fused_layer_norm(
    x: Any,
    residual: Any,
    input_bias: Any,
    weight: Any,
    bias: Any,
    axis: int,
    eps: float,
    residual_alpha: float,
    quant_scale: float | None,
) -> dict[str, Any]:
    if weight is None and bias is None:
        raise NotImplementedError("with neither weight nor bias, the op by design only adds")
    options = fused_options(x, residual, input_bias, axis, quant_scale)
    result = paddle.incubate.nn.functional.fused_layer_norm(
        x, wide(weight), wide(bias), eps, residual_alpha, **options
    )
    # In the output named `variance`, the CPU and the quantising kernels leave 1 / sqrt(variance + eps).
    spread = "variance" if on_gpu() and not quant_scale else "rstd"
    return fused_outputs(result, ["out", "residual_out", "mean", spread], residual)


def paddle_fused_rms_norm(
    x: Any,
    residual: Any,
    input_bias: Any,
    weight: Any,
    bias: Any,
    axis: int,
    eps: float,
    residual_alpha: float,
    quant_scale: float | None,
) -> dict[str, Any]:
    if weight is None or residual_alpha != 1:
        raise NotImplementedError("the op needs a weight, and does not scale the residual")
    options = fused_options(x, residual, input_bias, axis, quant_scale)
    result = paddle.incubate.nn.functional.fused_rms_norm(x, flat(weight), flat(bias), eps, **options)
    return fused_outputs(result, ["out", "residual_out"], residual)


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
    main_variants=FORMS,
    variants={
        **LAYER_NORM.variants,
        "unfused": change(absent=frozenset({"residual", "input_bias"})),
        "scaled-residual": change(attributes={"residual_alpha": 1.75}),
        # Large enough that some elements are clipped.
        "int8": change(attributes={"quant_scale": INT8_LIMIT / 2}),
    },
    rare_variants=LAYER_NORM.rare_variants,
    accepts=accepts,
    bindings={"paddle": paddle_fused_layer_norm},
    kernels=norm_plans.Norm(fused=True),
    large=large_rows(backward=True),
    model=(*model_norms(), *(model(USUAL, BF16, f"+{name}", form) for name, form in FORMS.items())),
)
FUSED_RMS_NORM = replace(
    FUSED_LAYER_NORM,
    name="fused_rms_norm",
    forward=partial(forward, centre=False),
    backward=partial(backward, centre=False),
    bindings={"paddle": paddle_fused_rms_norm},
    kernels=norm_plans.Norm(centre=False, fused=True),
    # No kernel differentiates it with every input, so the forms that models call take the most room.
    model=(
        *(each for name, form in FORMS.items() for each in model_norms(f"+{name}", form)),
        model(USUAL),
        model(LARGEST, BF16, "+residual-and-weight", FORMS["residual-and-weight"]),
    ),
)
