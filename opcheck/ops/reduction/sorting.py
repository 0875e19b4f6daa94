"""`sort` and `argsort`. A NaN is larger than any number."""

from dataclasses import replace

import numpy as np

from opcheck.ops.declare import Array, Exact, Integers, OneOf, Trait, change, fills
from opcheck.ops.reduction import ties
from opcheck.ops.reduction.extremes import ORDERED
from opcheck.ops.reduction.rowwise import NO_SCALAR, scan

# A sorting network compiles a kernel for each of its stages, so the usual row is short.
SHAPE = (4, 7)
DESCENDING = {"descending": change(attributes={"descending": True})}


def _order(x: Array, descending: bool) -> Array:
    """Equal elements keep theirs."""
    if descending:
        return np.asarray(x.shape[1] - 1 - _order(x[:, ::-1], False)[:, ::-1])
    return np.argsort(x, 1, kind="stable")


def _has_no_repeats(indices: Array) -> Array:
    return np.asarray(ties.runs(np.sort(indices, 1)).all(1, keepdims=True))


def argsort(x: Array, descending: bool, stable: bool = False) -> Integers | OneOf:
    order = _order(x, descending)
    return Integers(order, ties.INDICES) if stable else ties.indices(x, order, _has_no_repeats)


def sort(x: Array, descending: bool) -> dict[str, Exact | Integers | OneOf]:
    values = np.take_along_axis(x, _order(x, descending), 1)
    return {"out": ties.picked(values), "indices": replace(argsort(x, descending), optional=True)}


SORT = scan(
    "sort",
    sort,
    lambda upstream, x, descending: ties.by_rank(x, upstream[:, ::-1] if descending else upstream),
    traits=Trait.READS_VALUES,
    shape=SHAPE,
    attributes={"descending": False},
    variants=DESCENDING,
    dtypes=ORDERED,
    outputs=("out", "indices"),
    bindings={
        "jax": f"{NO_SCALAR} and [jnp.sort(x, axis, descending=descending)]",
        "paddle": "[paddle.sort(x, axis, descending)]",
        "tinygrad": f"{NO_SCALAR} and x.sort(axis, descending)",
        "torch": "torch.sort",
    },
)
ARGSORT = scan(
    "argsort",
    argsort,
    traits=Trait.READS_VALUES,
    shape=SHAPE,
    attributes={"descending": False, "stable": False},
    variants={
        **DESCENDING,
        **{
            name: change(
                attributes={"stable": True, "descending": down}, shape=(2, 29), values=fills.few_values
            )
            for name, down in (("stable", False), ("stable-descending", True))
        },
    },
    dtypes=ORDERED,
    bindings={
        "jax": f"{NO_SCALAR} and jnp.argsort(x, axis, stable=stable, descending=descending)",
        "paddle": "paddle.argsort(x, axis, descending, **newer(paddle.argsort, stable, stable=True))",
        "tinygrad": f"{NO_SCALAR} and x.argsort(axis, descending)",
        "torch": "torch.argsort(x, dim=axis, descending=descending, stable=stable)",
    },
)
