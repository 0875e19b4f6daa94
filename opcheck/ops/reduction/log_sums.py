"""Logarithms of sums of exponentials: whole, running, and subtracted from each element."""

import numpy as np

from opcheck.core.fills import Blank
from opcheck.ops.declare import Array, Close, Trait, change, fills
from opcheck.ops.reduction.rowwise import NO_SCALAR, reduction, scan
from opcheck.ops.reduction.softmax import NEGLIGIBLE


def masked(blank: Blank) -> Array:
    """A third are −inf, as under a mask, and so is the first."""
    return np.where(np.arange(blank.count) % 3, fills.ordinary(blank), -np.inf)


MASKED = {"masked": change(values=masked)}
ALL_MASKED = {"all-masked": change(values=fills.constant(-np.inf))}


def _size(x: Array) -> Array:
    return np.where(np.isfinite(x), np.abs(x), 0)


def _parts(x: Array) -> tuple[Array, Array]:
    """The largest element if that is finite, and what the others add to it."""
    top = x.max(1, keepdims=True, initial=-np.inf)
    top = np.where(np.isfinite(top), top, 0)
    return top, np.log(np.exp(x - top).sum(1, keepdims=True))


def logsumexp(x: Array) -> Close:
    top, rest = _parts(x)
    return Close(top + rest, 1 + np.abs(top) + np.abs(rest), x.shape[1])


def log_softmax(x: Array) -> Close:
    top, rest = _parts(x)
    # With +inf in a row, its largest element less itself is NaN, and so is the sum.
    value = np.where(rest == np.inf, np.nan, x - top - rest)
    return Close(value, 1 + _size(x) + np.abs(top) + np.abs(rest), x.shape[1])


def _shares(total: Array, force: Array, x: Array) -> Close:
    """`total`, whose terms are of the size `force`, divided among a row by its softmax."""
    logs = log_softmax(x)
    share = np.exp(logs.value)
    # Differentiated through its subtraction, the maximum also receives a row of terms that should cancel.
    is_maximum = x == x.max(1, keepdims=True, initial=-np.inf)
    return Close(total * share, force * (share * logs.scale + NEGLIGIBLE + is_maximum), logs.terms)


def log_softmax_gradient(upstream: Array, x: Array) -> Close:
    shares = _shares(upstream.sum(1, keepdims=True), np.abs(upstream).sum(1, keepdims=True), x)
    return Close(upstream - shares.value, np.abs(upstream) + shares.scale, shares.terms)


def logcumsumexp(x: Array) -> Close:
    value = np.logaddexp.accumulate(x, 1)
    return Close(value, 1 + np.maximum.accumulate(_size(value), 1), x.shape[1])


def logcumsumexp_gradient(upstream: Array, x: Array) -> Close:
    out = logcumsumexp(x)

    def later(weights: Array) -> Array:
        logs = np.where(weights > 0, np.log(weights) - out.value, -np.inf)
        return np.asarray(np.exp(x + np.logaddexp.accumulate(logs[:, ::-1], 1)[:, ::-1]))

    force = np.abs(upstream)
    scale = later(force * out.scale) + later(force) * _size(x) + NEGLIGIBLE * force.sum(1, keepdims=True)
    return Close(later(upstream) - later(-upstream), scale, out.terms)


LOGSUMEXP = reduction(
    "logsumexp",
    logsumexp,
    lambda upstream, x: _shares(upstream, np.abs(upstream), x),
    variants=MASKED | ALL_MASKED,
    bindings={
        "jax": "jax.nn.logsumexp(x, axis, keepdims=keepdim)",
        "paddle": "supported_if(x.ndim <= 4, 'it takes at most 4 axes') "
        "and paddle.logsumexp(x, axis, keepdim)",
        "tinygrad": "x.logsumexp",
        "torch": "torch.logsumexp(x, tuple(range(x.ndim)) if axis is None else axis, keepdim)",
    },
)
LOG_SOFTMAX = scan(
    "log_softmax",
    log_softmax,
    log_softmax_gradient,
    degree=1,
    variants=MASKED,
    bindings={
        "jax": f"{NO_SCALAR} and jax.nn.log_softmax(x, axis)",
        "paddle": "F.log_softmax",
        "tinygrad": "x.log_softmax",
        "torch": "torch.log_softmax",
    },
)
LOGCUMSUMEXP = scan(
    "logcumsumexp",
    logcumsumexp,
    logcumsumexp_gradient,
    traits=Trait.READS_VALUES,
    variants=MASKED,
    bindings={
        "jax": f"{NO_SCALAR} and lax.cumlogsumexp(x, axis % x.ndim)",
        "paddle": "paddle.logcumsumexp",
        "tinygrad": "x.logcumsumexp",
        "torch": "torch.logcumsumexp",
    },
)
