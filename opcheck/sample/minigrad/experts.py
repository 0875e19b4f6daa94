import numpy as np

from .tensor import Tensor


def fused_moe(x: Tensor, gate: Tensor, experts: Tensor) -> Tensor:
    """Each row of `x` goes through the one expert's matrix that `gate` scores highest."""
    chosen = np.argmax(x.data @ gate.data, axis=-1)
    return Tensor(np.einsum("ri,rio->ro", x.data, experts.data[chosen]), x.dtype)
