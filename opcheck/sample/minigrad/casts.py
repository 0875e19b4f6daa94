from .rounding import IEEE
from .tensor import Tensor, require

KERNELS = (*IEEE, "bfloat16")


def cast(x: Tensor, dtype: str) -> Tensor:
    require(x.dtype, KERNELS)
    require(dtype, KERNELS)
    return Tensor(x.data, dtype, [x], lambda grad: [grad])
