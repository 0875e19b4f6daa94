import numpy as np

from .rounding import Array
from .summation import total_to
from .tensor import Tensor


def exp(x: Tensor) -> Tensor:
    out = np.exp(x.data)
    return Tensor(out, x.dtype, [x], lambda grad: [grad * out])


def expm1(x: Tensor) -> Tensor:
    out = np.expm1(x.data)
    return Tensor(out, x.dtype, [x], lambda grad: [grad * (out + 1)])


def logit(x: Tensor, eps: float | None = None) -> Tensor:
    p = x.data if eps is None else np.clip(x.data, eps, 1 - eps)
    return Tensor(np.log(p / (1 - p)), x.dtype, [x], lambda grad: [grad * (p == x.data) / (p * (1 - p))])


def add(x: Tensor, y: Tensor) -> Tensor:
    def pullback(grad: Array) -> list[Array]:
        return [total_to(grad, x.data.shape), total_to(grad, y.data.shape)]

    return Tensor(x.data + y.data, x.dtype, [x, y], pullback)


def multiply(x: Tensor, y: Tensor) -> Tensor:
    def pullback(grad: Array) -> list[Array]:
        return [total_to(grad * y.data, x.data.shape), total_to(grad * x.data, y.data.shape)]

    return Tensor(x.data * y.data, x.dtype, [x, y], pullback)
