import numpy as np

from .rounding import IEEE, Array
from .summation import total
from .tensor import Tensor, require

KERNELS = (*IEEE, "bfloat16")


def sum(x: Tensor, axis: int | None = None, keepdim: bool = False) -> Tensor:
    return _reduce(x, axis, keepdim, divisor=1)


def mean(x: Tensor, axis: int | None = None, keepdim: bool = False) -> Tensor:
    return _reduce(x, axis, keepdim, divisor=x.data.size if axis is None else x.data.shape[axis])


def _reduce(x: Tensor, axis: int | None, keepdim: bool, divisor: int) -> Tensor:
    require(x.dtype, KERNELS)
    axes = tuple(range(x.data.ndim)) if axis is None else (axis % x.data.ndim,)
    count = x.data.dtype.type(divisor)
    kept = total(x.data, axes) / count

    def pullback(grad: Array) -> list[Array]:
        return [np.broadcast_to(grad.reshape(kept.shape) / count, x.data.shape)]

    return Tensor(kept if keepdim else kept.squeeze(axes), x.dtype, [x], pullback)
