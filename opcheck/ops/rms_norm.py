from dataclasses import replace

from opcheck.core.bound import Close
from opcheck.core.dtypes import Array
from opcheck.ops.layer_norm import LAYER_NORM
from opcheck.ops.normalization import Normalized


def forward(x: Array, weight: Array | None, axis: int, eps: float) -> dict[str, Close]:
    normalized = Normalized(x, axis, eps, centre=False)
    return {"out": normalized.output(weight, None), **normalized.statistics()}


def backward(upstream: Array, x: Array, weight: Array | None, axis: int, eps: float) -> dict[str, Close]:
    return Normalized(x, axis, eps, centre=False).gradients(upstream, weight, None)


RMS_NORM = replace(
    LAYER_NORM, name="rms_norm", inputs=LAYER_NORM.inputs[:2], forward=forward, backward=backward
)
