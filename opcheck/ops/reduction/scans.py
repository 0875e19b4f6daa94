"""Running sums and extremes."""

from dataclasses import replace

import numpy as np

from opcheck.core.dtypes import widen
from opcheck.ops.declare import Array, Close, Exact, OneOf, Op, Trait
from opcheck.ops.reduction import ties
from opcheck.ops.reduction.accumulated import NUMBERS, accumulated
from opcheck.ops.reduction.extremes import ONE_SIGN, ORDERED
from opcheck.ops.reduction.rowwise import NO_SCALAR, scan


def from_the_end(x: Array) -> Array:
    return x[:, ::-1].cumsum(1)[:, ::-1]


CUMSUM = scan(
    "cumsum",
    lambda x: accumulated(x.cumsum(1), np.abs(widen(x)).cumsum(1), x.shape[1]),
    lambda upstream, x: Close(from_the_end(upstream), from_the_end(np.abs(upstream)), x.shape[1]),
    degree=1,
    dtypes=NUMBERS,
    bindings={
        "jax": f"{NO_SCALAR} and jnp.cumsum(x, axis)",
        "paddle": "paddle.cumsum",
        "tinygrad": "x.cumsum",
        "torch": "torch.cumsum",
    },
)


def _running(end: str, extreme: np.ufunc) -> Op:
    def forward(x: Array) -> dict[str, Exact | OneOf]:
        value, places = extreme.accumulate(x, 1), np.arange(x.shape[1])
        latest = np.maximum.accumulate(ties.same(x, value) * places, 1)
        indices = ties.indices(x, latest, lambda got: got <= places)
        return {"out": ties.picked(value), "indices": replace(indices, optional=True)}

    def backward(upstream: Array, x: Array) -> OneOf:
        value = extreme.accumulate(x, 1)
        starts = ties.runs(value)
        run = starts.cumsum().reshape(x.shape) - 1

        def totals(terms: Array) -> Array:
            return np.asarray(np.bincount(run.ravel(), terms.ravel())[run], np.float64)

        # A run's gradient goes to its elements that reach its value. The others form a group of zeros.
        reach = x == value
        low, high = (totals(each(upstream, 0)) * reach for each in (np.minimum, np.maximum))
        example = Close(totals(upstream) * starts, (high - low) * starts, x.shape[1])
        return ties.shared(example, (run + 1) * reach, low, high)

    return scan(
        f"cum{end}",
        forward,
        backward,
        traits=Trait.READS_VALUES,
        variants=ONE_SIGN[end],
        dtypes=ORDERED,
        outputs=("out", "indices"),
        bindings={
            "jax": "supported_if(x.ndim and x.dtype != bool, 'it takes no scalar and no bool') "
            f"and [lax.cum{end}(x, axis % x.ndim)]",
            "paddle": f"paddle.cum{end}",
            # Before 2026 it gave no indices.
            "tinygrad": f"out if isinstance(out := x.cum{end}(axis), tuple) else [out]",
            "torch": f"torch.cum{end}",
        },
    )


CUMMAX = _running("max", np.maximum)
CUMMIN = _running("min", np.minimum)
