import numpy as np

from .rounding import IEEE, Array
from .summation import average, total_to
from .tensor import Pullback, Tensor, require

KERNELS = (*IEEE, "bfloat16")


def layer_norm(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, axis: int = -1, eps: float = 1e-5
) -> Tensor:
    require(x.dtype, KERNELS)
    out, pullback = normalize(x.data, weight and weight.data, bias and bias.data, axis, eps, centre=True)
    return Tensor(out, x.dtype, [x, weight, bias], pullback)


def rms_norm(x: Tensor, weight: Tensor | None, axis: int = -1, eps: float = 1e-5) -> Tensor:
    require(x.dtype, KERNELS)
    out, pullback = normalize(x.data, weight and weight.data, None, axis, eps, centre=False)
    return Tensor(out, x.dtype, [x, weight, None], pullback)


def moments(x: Array, axes: range, eps: float, centre: bool) -> tuple[Array, Array]:
    mean = average(x, axes) if centre else 0
    variance = average(np.square(x - mean), axes)
    return mean, 1 / np.sqrt(variance + eps)


def normalize(
    x: Array, weight: Array, bias: Array, axis: int, eps: float, centre: bool
) -> tuple[Array, Pullback]:
    axes = range(axis % x.ndim, x.ndim)
    mean, rstd = moments(x, axes, eps, centre)
    unit = (x - mean) * rstd
    scaled = unit if weight is None else unit * weight
    out = scaled if bias is None else scaled + bias

    def pullback(grad: Array) -> list[Array]:
        pull = grad if weight is None else grad * weight
        through_variance = unit * average(pull * unit, axes)
        through_mean = average(pull, axes) if centre else 0
        return [
            (pull - through_mean - through_variance) * rstd,
            None if weight is None else total_to(grad * unit, weight.shape),
            None if bias is None else total_to(grad, bias.shape),
        ]

    return out, pullback
