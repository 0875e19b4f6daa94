import numpy as np

from .rounding import Array
from .summation import total, total_to
from .tensor import Tensor


def softmax(x: Tensor, axis: int = -1) -> Tensor:
    axes = (axis % x.data.ndim,) if x.data.ndim else ()
    powers = np.exp(x.data - x.data.max(axes, keepdims=True, initial=-np.inf))
    out = powers / total(powers, axes)
    return Tensor(out, x.dtype, [x], lambda grad: [out * (grad - total(grad * out, axes))])


def matmul(x: Tensor, y: Tensor) -> Tensor:
    def pullback(grad: Array) -> list[Array]:
        return [
            total_to(_product(grad, y.data.swapaxes(-1, -2)), x.data.shape),
            total_to(_product(x.data.swapaxes(-1, -2), grad), y.data.shape),
        ]

    return Tensor(_product(x.data, y.data), x.dtype, [x, y], pullback)


def concat(x: Tensor, y: Tensor, axis: int) -> Tensor:
    seam = x.data.shape[axis]
    return Tensor(
        np.concatenate([x.data, y.data], axis), x.dtype, [x, y], lambda grad: np.split(grad, [seam], axis)
    )


def squared_l2_norm(x: Tensor) -> Tensor:
    squares = np.square(x.data)
    return Tensor(total_to(squares, ()), x.dtype, [x], lambda grad: [2 * grad * x.data])


def _product(left: Array, right: Array) -> Array:
    terms = left[..., :, None, :] * right.swapaxes(-1, -2)[..., None, :, :]
    return total(terms, [terms.ndim - 1])[..., 0]
