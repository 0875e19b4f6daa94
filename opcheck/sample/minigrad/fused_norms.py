from functools import partial
from typing import Any

import numpy as np

from .norms import moments, normalize
from .rounding import Array
from .summation import total_to
from .tensor import Tensor


def _fused_norm(
    x: Tensor,
    residual: Tensor | None,
    input_bias: Tensor | None,
    weight: Tensor | None,
    bias: Tensor | None,
    axis: int,
    eps: float,
    residual_alpha: float,
    quant_scale: float | None,
    centre: bool,
) -> dict[str, Tensor]:
    summed = x.data + residual_alpha * residual.data if residual else x.data
    summed = summed + input_bias.data if input_bias else summed
    out, pull = normalize(summed, weight and weight.data, bias and bias.data, axis, eps, centre)
    mean, rstd = moments(summed, range(axis % summed.ndim, summed.ndim), eps, centre)

    def pullback(grad: Array) -> list[Array]:
        inner, *parameters = pull(grad)
        return [
            inner,
            inner * residual_alpha,
            input_bias and total_to(inner, input_bias.data.shape),
            *parameters,
        ]

    if quant_scale:
        result = Tensor(np.clip(np.rint(out * quant_scale), -127, 127), "int8")
    else:
        result = Tensor(out, x.dtype, [x, residual, input_bias, weight, bias], pullback)
    saved = {"mean": mean, "rstd": rstd} if centre else {"rstd": rstd}
    statistics = {name: Tensor(each.ravel(), each.dtype.name) for name, each in saved.items()}
    return {"out": result, "residual_out": Tensor(summed, x.dtype), **statistics}


fused_layer_norm = partial(_fused_norm, centre=True)
fused_rms_norm = partial(_fused_norm, centre=False)


def fused_bias_dropout_residual_layer_norm(dropout: float, training: bool, **arguments: Any) -> Tensor:
    if training and dropout:
        raise NotImplementedError("no dropout in training")
    return fused_layer_norm(axis=-1, residual_alpha=1.0, quant_scale=None, **arguments)["out"]
