from collections.abc import Sequence

import numpy as np

from .tensor import Tensor


def full(shape: Sequence[int], value: float, dtype: str) -> Tensor:
    return Tensor(np.full(shape, value), dtype)


def full_batch_size_like(x: Tensor, shape: Sequence[int], value: float, dtype: str) -> Tensor:
    return full([x.data.shape[0], *shape[1:]], value, dtype)


def shape(x: Tensor) -> Tensor:
    return Tensor(x.data.shape, "int64")


def uniform(shape: Sequence[int], low: float, high: float, dtype: str, seed: int) -> Tensor:
    draws = Tensor(low + (high - low) * np.random.default_rng(seed).random(shape), dtype).data
    # Rounding can reach the excluded end.
    return Tensor(np.where(draws == high, low, draws), dtype)


def gaussian(shape: Sequence[int], mean: float, std: float, dtype: str, seed: int) -> Tensor:
    draws = np.random.default_rng(seed).standard_normal(shape)
    return Tensor(mean + std * draws, dtype)
