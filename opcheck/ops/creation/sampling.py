"""`uniform` on [low, high) and `gaussian`."""

# mypy: disable-error-code="import-not-found"
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.core.draws import TAIL, Draws
from opcheck.core.dtypes import Array, DType, Shape
from opcheck.core.op import Attributes, Op, Setup, Trait, change

if TYPE_CHECKING:
    import paddle
    import tinygrad

    from opcheck.targets.tinygrad import dtype_named
    from opcheck.targets.torch import blank

# Enough that rounding up to the excluded end shows in float16, where it is 1 draw in 4,096.
SHAPE = (256, 512)


def uniform(shape: Shape, low: float, high: float, dtype: DType, seed: int) -> dict[str, Draws]:
    def cdf(values: Array) -> Array:
        return np.clip((values - low) / (high - low), 0, 1)

    return {"out": Draws(shape, (low + high) / 2, (high - low) / math.sqrt(12), low, high, cdf)}


def gaussian(shape: Shape, mean: float, std: float, dtype: DType, seed: int) -> dict[str, Draws]:
    def cdf(values: Array) -> Array:
        # Late: importing SciPy takes longer than most selections take to run.
        from scipy.special import ndtr

        return np.asarray(ndtr((values - mean) / std))

    reach = std * math.sqrt(2 * (TAIL + math.log(max(math.prod(shape), 1))))
    return {"out": Draws(shape, mean, std, mean - reach, mean + reach, cdf)}


def arguments(setup: Setup) -> Attributes:
    return {"shape": setup.shape, "dtype": setup.dtype, "seed": 0}


def paddle_uniform(shape: list[int], low: float, high: float, dtype: str, seed: int) -> Any:
    paddle.seed(seed)
    return paddle.uniform(shape, dtype, low, high)


def tinygrad_uniform(shape: list[int], low: float, high: float, dtype: str, seed: int) -> Any:
    tinygrad.Tensor.manual_seed(seed)
    return tinygrad.Tensor.uniform(tuple(shape), low=low, high=high, dtype=dtype_named(dtype))


def torch_uniform(shape: list[int], low: float, high: float, dtype: str, seed: int) -> Any:
    return blank(shape, dtype, seed).uniform_(low, high)


def paddle_gaussian(shape: list[int], mean: float, std: float, dtype: str, seed: int) -> Any:
    paddle.seed(seed)
    return paddle.tensor.random.gaussian(shape, mean, std, dtype=dtype)


def tinygrad_gaussian(shape: list[int], mean: float, std: float, dtype: str, seed: int) -> Any:
    tinygrad.Tensor.manual_seed(seed)
    return tinygrad.Tensor.normal(tuple(shape), mean=mean, std=std, dtype=dtype_named(dtype))


def torch_gaussian(shape: list[int], mean: float, std: float, dtype: str, seed: int) -> Any:
    return blank(shape, dtype, seed).normal_(mean, std)


UNIFORM = Op(
    "uniform",
    inputs=(),
    forward=uniform,
    traits=Trait.NONE,
    shape=SHAPE,
    attributes={"low": 0.0, "high": 1.0},
    variants={"shifted": change(attributes={"low": -3.0, "high": 5.0})},
    derive=arguments,
    bindings={
        "jax": "jax.random.uniform(jax.random.key(seed), shape, dtype, low, high)",
        "paddle": paddle_uniform,
        "tinygrad": tinygrad_uniform,
        "torch": torch_uniform,
    },
)
GAUSSIAN = Op(
    "gaussian",
    inputs=(),
    forward=gaussian,
    traits=Trait.NONE,
    shape=SHAPE,
    attributes={"mean": 0.0, "std": 1.0},
    variants={"shifted": change(attributes={"mean": 2.0, "std": 0.5})},
    derive=arguments,
    bindings={
        "jax": "supported_if((mean, std) == (0, 1), 'it draws from the standard distribution')"
        " and jax.random.normal(jax.random.key(seed), shape, dtype)",
        "paddle": paddle_gaussian,
        "tinygrad": tinygrad_gaussian,
        "torch": torch_gaussian,
    },
)
