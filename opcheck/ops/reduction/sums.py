"""`sum` and `mean`, over one axis or, when `axis` is None, over all."""

from dataclasses import replace
from functools import partial

import numpy as np

from opcheck.core import fills
from opcheck.core.bound import Close
from opcheck.core.dtypes import BF16, Array, ElementType, Shape
from opcheck.core.op import Attributes, Input, Op, Setup, Trait, change
from opcheck.gpu import plans
from opcheck.ops.sizes import MODEL_ROWS, ROWS, large, large_flat, large_rows


def forward(x: Array, axis: int | None, keepdim: bool, *, average: bool) -> dict[str, Close]:
    terms = x.size if axis is None else x.shape[axis]
    divisor = np.float64(terms if average else 1)
    value, scale = (np.asarray(each.sum(axis, keepdims=keepdim) / divisor) for each in (x, np.abs(x)))
    return {"out": Close(value, scale, terms)}


def backward(
    upstream: Array, x: Array, axis: int | None, keepdim: bool, *, average: bool
) -> dict[str, Close]:
    terms = x.size if axis is None else x.shape[axis]
    spread = upstream if keepdim or axis is None else np.expand_dims(upstream, axis)
    value = np.broadcast_to(spread / np.float64(terms if average else 1), x.shape)
    return {"x": Close(value, np.abs(value))}


def axis_of(setup: Setup) -> Attributes:
    return {"axis": setup.attributes["axis"] if setup.shape else None}


def output(setup: Setup) -> tuple[Shape, ElementType]:
    axis, rank = axis_of(setup)["axis"], len(setup.shape)
    reduced = range(rank) if axis is None else (axis % rank,)
    if setup.attributes["keepdim"]:
        return tuple(1 if at in reduced else size for at, size in enumerate(setup.shape)), setup.dtype
    return tuple(size for at, size in enumerate(setup.shape) if at not in reduced), setup.dtype


SUM = Op(
    "sum",
    inputs=(Input("x"),),
    forward=partial(forward, average=False),
    backward=partial(backward, average=False),
    traits=Trait.READS_VALUES | Trait.REDUCES,
    degree=1,
    attributes={"axis": -1, "keepdim": False},
    variants={
        "all-axes": change(attributes={"axis": None}),
        "first-axis": change(attributes={"axis": 0}),
        "column-of-ones": change(attributes={"axis": 0}, shape=(4096, 8), values=fills.ones),
    },
    rare_variants={"keepdim": change(attributes={"keepdim": True})},
    derive=axis_of,
    output=output,
    bindings={"paddle": "paddle.sum(x, axis, None, keepdim)", "tinygrad": "x.sum", "torch": "torch.sum"},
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
    bindings={"paddle": "paddle.mean", "tinygrad": "x.mean", "torch": "torch.mean"},
    large=(*large_rows(), *large_flat(attributes={"axis": None})),
)
