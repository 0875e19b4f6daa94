"""`exp` and `expm1`. Most kernels scale x by log₂e first, and that rounding grows |x| times in the result."""

import numpy as np

from opcheck.core.bound import Close
from opcheck.core.dtypes import Array
from opcheck.core.op import Input, Op, Trait


def exp(x: Array) -> dict[str, Close]:
    return {"out": Close(np.exp(x), np.exp(x) * (1 + np.abs(x)))}


def exp_backward(upstream: Array, x: Array) -> dict[str, Close]:
    value = upstream * np.exp(x)
    return {"x": Close(value, np.abs(value) * (1 + np.abs(x)))}


def expm1(x: Array) -> dict[str, Close]:
    return {"out": Close(np.expm1(x), np.abs(np.expm1(x)) + np.nan_to_num(np.exp(x) * np.abs(x)))}


def expm1_backward(upstream: Array, x: Array) -> dict[str, Close]:
    # The slope is usually taken as the saved output plus 1.
    return {"x": Close(upstream * np.exp(x), np.abs(upstream) * (1 + np.exp(x) * (1 + np.abs(x))))}


EXP = Op("exp", (Input("x"),), exp, exp_backward, Trait.READS_VALUES | Trait.UNARY)
EXPM1 = Op("expm1", (Input("x"),), expm1, expm1_backward, Trait.READS_VALUES | Trait.UNARY)
