"""`sum` and `mean`, over one axis, several or, when `axis` is None, all."""

from dataclasses import replace
from functools import partial

import numpy as np

from opcheck.core.dtypes import widen
from opcheck.core.op import in_one_float
from opcheck.gpu import plans
from opcheck.ops.declare import BF16, Array, Close, Exact, Input, Op, Trait, change, fills
from opcheck.ops.reduction import axes
from opcheck.ops.reduction.accumulated import NUMBERS, accumulated
from opcheck.ops.reduction.axes import Axis, Rows, axis_of, output
from opcheck.ops.sizes import MODEL_ROWS, ROWS, large, large_flat, large_rows


def forward(x: Array, axis: Axis, keepdim: bool, *, average: bool) -> dict[str, Close | Exact]:
    rows = Rows(x.shape, axis)
    terms = (widen(x) if average else x, np.abs(widen(x)))
    value, scale = (each.sum(rows.axes, keepdims=keepdim) for each in terms)
    if average:
        value, scale = value / np.float64(rows.length), scale / np.float64(rows.length)
    return {"out": accumulated(np.asarray(value), np.asarray(scale), rows.length)}


def backward(upstream: Array, x: Array, axis: Axis, keepdim: bool, *, average: bool) -> dict[str, Close]:
    rows = Rows(x.shape, axis, keepdim=True)
    share = upstream.reshape(rows.reduced) / np.float64(rows.length if average else 1)
    value = np.broadcast_to(share, x.shape)
    return {"x": Close(value, np.abs(value))}


SUM = Op(
    "sum",
    inputs=(Input("x"),),
    forward=partial(forward, average=False),
    backward=partial(backward, average=False),
    traits=Trait.READS_VALUES | Trait.REDUCES,
    degree=1,
    attributes={"axis": -1, "keepdim": False},
    variants={
        **axes.ALL_AXES,
        **axes.ONE_AXIS,
        "column-of-ones": change(attributes={"axis": 0}, shape=(4096, 8), values=fills.ones),
        **axes.KEEPDIM,
        **axes.SEVERAL_AXES,
    },
    rare_variants=axes.RARE_KEEPDIM | axes.RARE_SEVERAL_AXES,
    accepts=axes.is_valid,
    dtypes=NUMBERS,
    derive=axis_of,
    output=output,
    bindings={
        "jax": "jnp.sum(x, axis, keepdims=keepdim)",
        "paddle": "paddle.sum(x, axis, None, keepdim)",
        "tinygrad": "x.sum",
        "torch": "torch.sum",
    },
    plain=lambda setup: in_one_float(setup) and isinstance(axis_of(setup)["axis"], int | None),
    kernels=plans.Sum(),
    large=(
        *large_rows(),
        large("past-2e31-first-axis", BF16, ROWS["past-2e31"][1], attributes={"axis": 0}),
        *large_flat(past_32=True, attributes={"axis": None}),
    ),
    model=MODEL_ROWS,
)
MEAN = replace(
    SUM,
    name="mean",
    forward=partial(forward, average=True),
    backward=partial(backward, average=True),
    traits=SUM.traits | Trait.AVERAGES,
    main_variants=axes.COUNT_PAST_FLOAT16,
    bindings={
        "jax": "jnp.mean(x, axis, keepdims=keepdim)",
        "paddle": "supported_if(x.is_floating_point() or x.is_complex(), 'it keeps an integer type') "
        "and paddle.mean(x, axis, keepdim)",
        "tinygrad": "x.mean",
        "torch": "supported_if(x.is_floating_point() or x.is_complex(), 'it takes no integers') "
        "and torch.mean(x, axis, keepdim)",
    },
    large=(*large_rows(), *large_flat(attributes={"axis": None})),
)
