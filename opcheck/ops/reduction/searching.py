"""Finding and counting equal elements: `unique`, `searchsorted` and `bincount`."""

import numpy as np

from opcheck.core.dtypes import widen_exactly
from opcheck.ops.declare import (
    FLOATS,
    INT32,
    INT64,
    INTEGERS,
    Array,
    Close,
    Exact,
    Input,
    Integers,
    Op,
    Setup,
    Shape,
    change,
    fills,
)
from opcheck.ops.reduction.extremes import ORDERED
from opcheck.ops.reduction.ties import INDICES, picked

EAGER_JAX = "supported_if(settings['mode'] == 'eager', 'its shape depends on the data')"


def unique(x: Array) -> dict[str, Exact | Integers]:
    values, inverse, counts = np.unique(x.ravel(), return_inverse=True, return_counts=True)
    return {"out": picked(values), "inverse": Integers(inverse, INDICES), "counts": Integers(counts, INDICES)}


UNIQUE = Op(
    "unique",
    inputs=(Input("x"),),
    forward=unique,
    values=fills.zeros_and_ties,
    # Whether NaNs are one value or many is a matter of convention.
    accepts=lambda setup: setup.values is not fills.nans,
    variants={"all-equal": change(values=fills.ones), "one-ulp-apart": change(values=fills.few_values)},
    dtypes=ORDERED,
    outputs=("out", "inverse", "counts"),
    bindings={
        "jax": f"{EAGER_JAX} and [each.ravel() for each in jnp.unique(x, False, True, True)]",
        "paddle": "[each.flatten() for each in paddle.unique(x, False, True, True)]",
        "torch": "[each.flatten() for each in torch.unique(x, True, True, True)]",
    },
)


def _ascending(sequence: Array) -> Array:
    wide = widen_exactly(sequence)
    return np.sort(np.where(wide == wide, wide, 0))


def _sequence(setup: Setup) -> Shape:
    length = setup.hints.get("length", 19)
    return (*setup.shape[:-1], length) if setup.hints.get("batched") else (length,)


def searchsorted(sequence: Array, values: Array, right: bool) -> dict[str, Integers]:
    """A NaN comes after every number."""
    edges = sequence[..., None, :] if sequence.ndim > 1 else sequence
    after = edges > values[..., None] if right else edges >= values[..., None]
    return {"out": Integers(np.asarray((~after).sum(-1)), INDICES)}


SEARCHSORTED = Op(
    "searchsorted",
    inputs=(Input("sequence", _sequence, within=_ascending), Input("values")),
    forward=searchsorted,
    values=fills.zeros_and_ties,
    attributes={"right": False},
    variants={
        "right": change(attributes={"right": True}),
        "batched": change(hints={"batched": True}),
        "no-edges": change(hints={"length": 0}),
        "one-edge": change(hints={"length": 1}),
        "many-edges": change(hints={"length": 256}),
    },
    dtypes=(*FLOATS, *INTEGERS),
    bindings={
        "jax": "supported_if(sequence.ndim == 1, 'it takes one sequence') "
        "and jnp.searchsorted(sequence, values, 'right' if right else 'left')",
        "paddle": "paddle.searchsorted(sequence, values, False, right)",
        "torch": "torch.searchsorted(sequence, values, right=right)",
    },
)


def bincount(x: Array, weights: Array | None, minlength: int) -> dict[str, Close | Integers]:
    counts = np.bincount(x, minlength=minlength)
    if weights is None:
        return {"out": Integers(counts, INDICES)}
    if not x.size:
        # With no weight to add, PyTorch and Paddle give counts, as NumPy does.
        return {"out": Integers(counts, (*FLOATS, *INDICES))}
    value, scale = (np.bincount(x, each, minlength) for each in (weights, np.abs(weights)))
    return {"out": Close(value, scale, int(counts.max()))}


BINCOUNT = Op(
    "bincount",
    inputs=(
        Input(
            "x",
            dtype=lambda setup: setup.hints.get("labels", INT64),
            below=lambda setup: setup.hints.get("bins", 12),
        ),
        Input("weights", optional=True),
    ),
    forward=bincount,
    degree=1,
    shape=(67,),
    arrange=lambda rows, width: (rows * width,),
    accepts=lambda setup: len(setup.shape) == 1,
    attributes={"minlength": 0},
    variants={
        "minlength-above": change(attributes={"minlength": 20}),
        "minlength-below": change(attributes={"minlength": 3}),
        "empty-bins": change(hints={"bins": 300}),
        "one-bin": change(hints={"bins": 1}),
        "int32-labels": change(hints={"labels": INT32}),
    },
    bindings={
        "jax": f"{EAGER_JAX} and jnp.bincount(x, weights, minlength)",
        "paddle": "paddle.bincount",
        "torch": "supported_if(weights is None or weights.element_size() > 2, 'it widens 16-bit weights') "
        "and torch.bincount(x, weights, minlength)",
    },
)
