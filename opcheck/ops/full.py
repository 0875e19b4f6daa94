import math
from dataclasses import replace

import numpy as np

from opcheck.core.bound import Exact
from opcheck.core.dtypes import F32, Array, DType, Shape
from opcheck.core.op import Attributes, Input, Op, Setup, Trait, change


def full(shape: Shape, value: float, dtype: DType) -> dict[str, Exact]:
    filled = np.full(shape, value)
    return {"out": Exact(filled, also=F32.round(filled) if dtype.is_16_bit else None)}


def full_batch_size_like(x: Array, shape: Shape, value: float, dtype: DType) -> dict[str, Exact]:
    return full((x.shape[0], *shape[1:]), value, dtype)


def arguments(setup: Setup, shape: Shape) -> Attributes:
    return {
        "shape": shape,
        "value": setup.hints.get("value", lambda dtype: 0.1)(setup.dtype),
        "dtype": setup.dtype,
    }


FULL = Op(
    "full",
    inputs=(),
    forward=full,
    traits=Trait.NONE,
    variants={
        "nan": change(hints={"value": lambda dtype: math.nan}),
        "infinity": change(hints={"value": lambda dtype: -math.inf}),
        "negative-zero": change(hints={"value": lambda dtype: -0.0}),
        "tie": change(hints={"value": lambda dtype: 1 + 1.5 * dtype.eps}),
    },
    rare_variants={
        "largest": change(hints={"value": lambda dtype: dtype.largest}),
        "subnormal": change(hints={"value": lambda dtype: dtype.smallest_normal / 4}),
    },
    derive=lambda setup: arguments(setup, setup.shape),
)
FULL_BATCH_SIZE_LIKE = replace(
    FULL,
    name="full_batch_size_like",
    inputs=(Input("x"),),
    forward=full_batch_size_like,
    derive=lambda setup: arguments(setup, (1, *setup.shape[1:], 2)),
    accepts=lambda setup: bool(setup.shape),
)
