"""`uniform` on [low, high) and `gaussian`."""

import math

import numpy as np

from opcheck.core.draws import TAIL, Draws
from opcheck.core.dtypes import Array, DType, Shape
from opcheck.core.op import Attributes, Op, Setup, Trait, change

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


UNIFORM = Op(
    "uniform",
    inputs=(),
    forward=uniform,
    traits=Trait.NONE,
    shape=SHAPE,
    attributes={"low": 0.0, "high": 1.0},
    variants={"shifted": change(attributes={"low": -3.0, "high": 5.0})},
    derive=arguments,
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
)
