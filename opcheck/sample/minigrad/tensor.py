from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .rounding import Array, round_to

np.seterr(all="ignore")

Pullback = Callable[[Array], Sequence[Array]]


class Tensor:
    """`pullback` takes this tensor's gradient to those of its `parents`."""

    def __init__(
        self,
        data: Array,
        dtype: str,
        parents: Sequence["Tensor | None"] = (),
        pullback: Pullback | None = None,
    ) -> None:
        self.data, self.dtype, self.parents, self.pullback = round_to(data, dtype), dtype, parents, pullback

    @classmethod
    def from_numpy(cls, array: Array, dtype: str) -> "Tensor":
        """NumPy has no bfloat16, so its bits come as uint16."""
        if dtype != "bfloat16":
            return cls(array, dtype)
        tensor = cls(0, dtype)
        tensor.data = np.asarray(array.astype(np.uint32) << np.uint32(16)).view(np.float32)
        return tensor

    def numpy(self) -> Array:
        if self.dtype == "bfloat16":
            return (self.data.view(np.uint32) >> np.uint32(16)).astype(np.uint16)
        return self.data.astype(self.dtype)

    def transpose(self) -> "Tensor":
        return self._view(self.data.T, lambda grad: [grad.T])

    def __getitem__(self, index: Any) -> "Tensor":
        def pullback(grad: Array) -> list[Array]:
            whole = np.zeros_like(self.data)
            whole[index] = grad
            return [whole]

        return self._view(self.data[index], pullback)

    def _view(self, data: Array, pullback: Pullback) -> "Tensor":
        view = Tensor(0, self.dtype, [self], pullback)
        view.data = data
        return view


def require(dtype: str, kernels: Sequence[str]) -> None:
    if dtype not in kernels:
        raise NotImplementedError(f"no kernel for {dtype}")


def gradients(output: Tensor, upstream: Tensor, inputs: Sequence[Tensor]) -> list[Tensor | None]:
    found: dict[Tensor, Array] = {}
    pending = [(output, upstream.data)]
    while pending:
        tensor, grad = pending.pop()
        found[tensor] = found[tensor] + grad if tensor in found else grad
        if tensor.pullback:
            pulled = zip(tensor.parents, tensor.pullback(grad), strict=True)
            pending += [(parent, each) for parent, each in pulled if parent]
    return [Tensor(found[each], each.dtype) if each in found else None for each in inputs]
