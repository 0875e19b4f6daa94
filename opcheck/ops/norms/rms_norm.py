# mypy: disable-error-code="import-not-found"
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from opcheck.core.bound import Close
from opcheck.core.dtypes import Array
from opcheck.gpu import norm_plans
from opcheck.ops.norms.layer_norm import LAYER_NORM
from opcheck.ops.norms.normalization import Normalized
from opcheck.ops.sizes import large_rows, model_norms

if TYPE_CHECKING:
    import inspect

    import paddle
    import tinygrad

    from opcheck.targets.tinygrad import apply_layer


def forward(x: Array, weight: Array | None, axis: int, eps: float) -> dict[str, Close]:
    normalized = Normalized(x, axis, eps, centre=False)
    return {"out": normalized.output(weight, None), **normalized.statistics()}


def backward(upstream: Array, x: Array, weight: Array | None, axis: int, eps: float) -> dict[str, Close]:
    return Normalized(x, axis, eps, centre=False).gradients(upstream, weight, None)


def paddle_rms_norm(x: Any, weight: Any, axis: int, eps: float) -> Any:
    result = paddle.nn.functional.rms_norm(x, x.shape[axis:], weight, eps)
    return result[0] if isinstance(result, tuple | list) else result


def tinygrad_rms_norm(x: Any, weight: Any, axis: int, eps: float) -> Any:
    if axis != -1 or (weight is None and len(inspect.signature(tinygrad.nn.RMSNorm).parameters) < 3):
        raise NotImplementedError("RMSNorm takes the last axis, and a weight")
    return apply_layer(tinygrad.nn.RMSNorm(x.shape[-1], eps), x, weight=weight)


RMS_NORM = replace(
    LAYER_NORM,
    name="rms_norm",
    inputs=LAYER_NORM.inputs[:2],
    forward=forward,
    backward=backward,
    bindings={
        "paddle": paddle_rms_norm,
        "tinygrad": tinygrad_rms_norm,
        "torch": "F.rms_norm(x, x.shape[axis:], weight, eps)",
    },
    kernels=norm_plans.Norm(centre=False),
    large=large_rows(backward=True),
    model=model_norms(),
)
