"""A sum and a mean that leave out NaNs."""

from functools import partial

import numpy as np

from opcheck.core.fills import Blank
from opcheck.ops.declare import Array, Close, Op, change, fills
from opcheck.ops.reduction import axes
from opcheck.ops.reduction.rowwise import HASHABLE_AXIS, reduction


def with_gaps(blank: Blank) -> Array:
    return np.where(blank.stream.bits(blank.count) % np.uint64(4) > 0, fills.ordinary(blank), np.nan)


def _divisor(x: Array, average: bool) -> Array:
    return np.asarray((x == x).sum(1, keepdims=True) if average else 1, np.float64)


def forward(x: Array, *, average: bool) -> Close:
    value, scale = (np.nansum(each, 1, keepdims=True) / _divisor(x, average) for each in (x, np.abs(x)))
    return Close(value, scale, x.shape[1])


def backward(upstream: Array, x: Array, *, average: bool) -> Close:
    value = (x == x) * (upstream / _divisor(x, average))
    return Close(value, np.abs(value))


def _entry(name: str, average: bool, paddle: str) -> Op:
    return reduction(
        name,
        partial(forward, average=average),
        partial(backward, average=average),
        degree=1,
        lengths=range(2**24 + 1),
        values=with_gaps,
        variants={"all-nan": change(values=fills.constant(np.nan))},
        main_variants=axes.COUNT_PAST_FLOAT16 if average else {},
        bindings={
            "jax": f"jnp.{name}(x, {HASHABLE_AXIS}, keepdims=keepdim)",
            "paddle": paddle,
            "torch": f"torch.{name}",
        },
    )


NANSUM = _entry("nansum", False, "paddle.nansum(x, axis, None, keepdim)")
NANMEAN = _entry("nanmean", True, "paddle.nanmean")
