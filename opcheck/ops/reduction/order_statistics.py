"""Elements of a given rank: the median, the k-th smallest, and quantiles between two ranks."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from opcheck.ops.declare import FLOATS, INTEGERS, Array, Close, Exact, Input, OneOf, Setup, Trait, change
from opcheck.ops.reduction import ties
from opcheck.ops.reduction.axes import Rows
from opcheck.ops.reduction.extremes import NOT_EMPTY
from opcheck.ops.reduction.rowwise import NO_SCALAR, reduction

EVEN = {"even-length": change(shape=(4, 10))}
ROUNDINGS: dict[str, Callable[[float], float]] = {
    "linear": lambda rank: rank,
    "lower": math.floor,
    "higher": math.ceil,
    "nearest": round,
    "midpoint": lambda rank: (math.floor(rank) + math.ceil(rank)) / 2,
}


def _element(x: Array, place: Array) -> dict[str, Exact | OneOf]:
    indices = replace(ties.indices(x, place), optional=True)
    return {"out": ties.picked(np.take_along_axis(x, place, 1)), "indices": indices}


def median(x: Array) -> dict[str, Exact | OneOf]:
    """The lower of the two middle elements, or NaN if the row has one."""
    order = np.argsort(x, 1)
    has_nan = (x != x).any(1, keepdims=True)
    return _element(x, np.where(has_nan, order[:, -1:], order[:, [(x.shape[1] - 1) // 2]]))


def _weights(length: int, q: float, interpolation: str) -> dict[int, float]:
    """By rank."""
    rank = ROUNDINGS[interpolation](q * (length - 1))
    return {math.ceil(rank): rank % 1, math.floor(rank): 1 - rank % 1}


def quantile(x: Array, q: float, interpolation: str) -> Close:
    weights, ascending = _weights(x.shape[1], q, interpolation), np.sort(x, 1)
    neighbours = ascending[:, list(weights)]
    value = (neighbours * list(weights.values())).sum(1, keepdims=True)
    scale, has_nan = np.abs(neighbours).sum(1, keepdims=True), np.isnan(ascending[:, -1:])
    # Interpolating to an infinity gives that or NaN, by how the formula is written.
    leeway = np.where(np.isinf(scale) & ~has_nan, np.inf, 0)
    return Close(np.where(has_nan, np.nan, value), scale, leeway=leeway)


def quantile_gradient(upstream: Array, x: Array, q: float, interpolation: str) -> OneOf:
    weights = _weights(x.shape[1], q, interpolation)
    spread = np.zeros(x.shape)
    spread[:, list(weights)] = upstream * list(weights.values())
    return ties.by_rank(x, spread)


def _k(setup: Setup) -> dict[str, int]:
    return {"k": 1 + round(setup.hints.get("share", 0.25) * (Rows.of(setup).length - 1))}


MEDIAN = reduction(
    "median",
    median,
    lambda upstream, x: ties.at_rank(x, upstream, (x.shape[1] - 1) // 2),
    several_axes=False,
    traits=Trait.READS_VALUES,
    lengths=NOT_EMPTY,
    shape=(5, 33),
    variants=EVEN,
    dtypes=(*FLOATS, *INTEGERS),
    outputs=("out", "indices"),
    bindings={
        "jax": "supported_if(jnp.issubdtype(x.dtype, jnp.floating) "
        "and (x.size if axis is None else x.shape[axis]) % 2, 'it averages the two middle elements') "
        "and [jnp.median(x, axis, keepdims=keepdim)]",
        "paddle": "out if isinstance(out := paddle.median(x, axis, keepdim, "
        "**newer(paddle.median, True, mode='min')), tuple) else [out]",
        "torch": "torch.median(x, axis, keepdim) if axis is not None "
        "else supported_if(not keepdim, 'keepdim needs an axis') and [torch.median(x)]",
    },
)
KTHVALUE = reduction(
    "kthvalue",
    lambda x, k: _element(x, np.argsort(x, 1)[:, [k - 1]]),
    lambda upstream, x, k: ties.at_rank(x, upstream, k - 1),
    several_axes=False,
    # JAX documents that it puts a NaN first if its sign bit is set.
    inputs=(Input("x", within=lambda x: np.where(x != x, np.abs(x), x)),),
    traits=Trait.READS_VALUES,
    lengths=NOT_EMPTY,
    accepts=lambda setup: setup.attributes["axis"] is not None,
    derive=_k,
    variants={"smallest": change(hints={"share": 0}), "largest": change(hints={"share": 1})},
    dtypes=(*FLOATS, *INTEGERS),
    outputs=("out", "indices"),
    bindings={
        "jax": f"{NO_SCALAR} and [lax.index_in_dim(jnp.partition(x, k - 1, axis), k - 1, axis, keepdim)]",
        "paddle": "paddle.kthvalue(x, k, axis, keepdim)",
        "torch": "torch.kthvalue(x, k, axis, keepdim)",
    },
)
QUANTILE = reduction(
    "quantile",
    quantile,
    quantile_gradient,
    several_axes=False,
    traits=Trait.READS_VALUES,
    degree=1,
    lengths=NOT_EMPTY,
    # A fraction of few bits, so that its rank is exact in float32.
    attributes={"q": 39 / 128, "interpolation": "linear"},
    variants={
        "largest": change(attributes={"q": 1.0}),
        **{name: change(attributes={"interpolation": name}) for name in ("lower", "midpoint")},
    },
    rare_variants={
        "smallest": change(attributes={"q": 0.0}),
        **{name: change(attributes={"interpolation": name}) for name in ("higher", "nearest")},
    },
    bindings={
        "jax": "jnp.quantile(x, q, axis, method=interpolation, keepdims=keepdim)",
        "paddle": "paddle.quantile(x, q, axis, keepdim, "
        "**newer(paddle.quantile, interpolation != 'linear', interpolation=interpolation))",
        "torch": "supported_if(x.element_size() > 2 and x.numel(), 'it takes float32 or float64, not empty') "
        "and torch.quantile(x, q, axis, keepdim, interpolation=interpolation)",
    },
)
