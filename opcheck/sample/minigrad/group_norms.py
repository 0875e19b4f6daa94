import math

import numpy as np

from .norms import normalize
from .rounding import IEEE, Array
from .tensor import Tensor, require

KERNELS = (*IEEE, "bfloat16")


def group_norm(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, groups: int, channels_last: bool, eps: float
) -> Tensor:
    require(x.dtype, KERNELS)
    channel_axis = -1 if channels_last else 1
    batch, channels, *positions = np.moveaxis(x.data, channel_axis, 1).shape
    per_group = channels // groups

    def split(data: Array) -> Array:
        return np.moveaxis(data, channel_axis, 1).reshape(batch, groups, per_group, math.prod(positions))

    def join(data: Array) -> Array:
        return np.moveaxis(data.reshape(batch, channels, *positions), 1, channel_axis)

    gain, shift = (each and each.data.reshape(groups, per_group, 1) for each in (weight, bias))
    out, pull = normalize(split(x.data), gain, shift, 2, eps, centre=True)

    def pullback(grad: Array) -> list[Array]:
        x_grad, *others = pull(split(grad))
        return [join(x_grad), *(None if each is None else each.ravel() for each in others)]

    return Tensor(join(out), x.dtype, [x, weight, bias], pullback)
