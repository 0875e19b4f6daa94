"""What the kinds of expectation have in common, for code that handles them in parts."""

import numpy as np

from opcheck.core.bound import Close, Exact, Integers
from opcheck.core.choices import OneOf, Periodic
from opcheck.core.draws import Draws
from opcheck.core.dtypes import F32, Array, ElementType, Shape
from opcheck.core.expectation import Expectation
from opcheck.core.quantized import INT8_LIMIT, Quantized
from opcheck.core.stream import Stream


def shape_of(expectation: Expectation) -> Shape:
    inner = expectation.real if isinstance(expectation, Quantized) else expectation
    if not isinstance(inner, Close | Exact | Integers | OneOf | Periodic):
        raise TypeError(f"{type(inner).__name__} cannot be judged in parts")
    return inner.value.shape


def real_part(expectation: Expectation) -> tuple[Close | None, float]:
    """The bounded value, unless the output is exact, and the factor by which it is quantised, if it is."""
    if isinstance(expectation, Quantized):
        return expectation.real, expectation.scale
    return (expectation if isinstance(expectation, Close) else None), 0.0


def ideal(expectation: Expectation, dtype: ElementType, seed: int = 0) -> Array:
    """An output that meets the expectation, in `dtype` unless that names its own."""
    match expectation:
        case OneOf(example=example):
            return ideal(example, dtype)
        case Close(value=value, dtypes=own) | Exact(value=value, dtypes=own):
            is_promoted = dtype.is_integer and np.asarray(value).dtype.kind == "f"
            dtype = own[0] if own else F32 if is_promoted else dtype
            return dtype.round(np.asarray(value)).astype(dtype.numpy)
        case Integers(value=value, dtypes=names):
            return np.asarray(value).astype(names[-1])
        case Quantized(real=real, scale=scale):
            return np.asarray(
                np.clip(np.rint(np.nan_to_num(real.value) * scale), -INT8_LIMIT, INT8_LIMIT), np.int8
            )
        case Draws(shape=shape, low=low, high=high, cdf=cdf):
            grid = np.linspace(low, high, 2**12)
            draws = dtype.round(np.interp(Stream(seed).uniform(int(np.prod(shape))), cdf(grid), grid))
            return np.where(draws < high, draws, low).astype(dtype.numpy).reshape(shape)
    raise NotImplementedError(f"no output can be made from a {type(expectation).__name__}")
