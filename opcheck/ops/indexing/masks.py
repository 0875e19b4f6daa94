"""Reading and writing where a mask is true."""

import math

import numpy as np

from opcheck.ops.declare import BOOL, Array, Input, Integers, Op, Setup, Shape, change, fills
from opcheck.ops.indexing.moving import MOVABLE, X, mover, positions
from opcheck.ops.indexing.writing import writer


def mask_shape(setup: Setup) -> Shape:
    shape: Shape = setup.hints.get("mask_shape", tuple)(setup.shape)
    return shape


def selected(x: Array, mask: Array) -> Array:
    return np.asarray(x[np.broadcast_to(mask, x.shape)])


def in_order(x: Array, mask: Array, source: Array) -> tuple[Array, Array]:
    places = selected(x, mask)
    return places, positions(places.shape)


MASK = Input("mask", mask_shape, dtype=BOOL, draw=lambda setup: setup.hints.get("mask", fills.ordinary))
MASKS = {
    "none-true": change(hints={"mask": fills.zeros}),
    "all-true": change(hints={"mask": fills.ones}),
    "mask-of-a-row": change(hints={"mask_shape": lambda shape: shape[-1:]}),
}
RARE_MASKS = {"mask-of-a-column": change(hints={"mask_shape": lambda shape: (*shape[:-1], 1)[: len(shape)]})}

MASKED_FILL = writer(
    "masked_fill",
    lambda x, mask, value: (selected(x, mask), value),
    (X, MASK, Input("value", scalar=True)),
    lambda setup: True,
    variants=MASKS,
    rare_variants=RARE_MASKS,
    bindings={"paddle": "paddle.masked_fill", "tinygrad": "x.masked_fill", "torch": "torch.masked_fill"},
)
MASKED_SELECT = mover(
    "masked_select",
    selected,
    (X, MASK),
    variants=MASKS,
    rare_variants=RARE_MASKS,
    bindings={
        "jax": "supported_if(settings['mode'] == 'eager', 'a compiled shape cannot follow the data')"
        " and x[jnp.broadcast_to(mask, x.shape)]",
        "paddle": "paddle.masked_select",
        "tinygrad": "x.masked_select",
        "torch": "torch.masked_select",
    },
)
MASKED_SCATTER = writer(
    "masked_scatter",
    in_order,
    (X, MASK, Input("source", lambda setup: (math.prod(setup.shape) + 2,))),
    lambda setup: True,
    variants=MASKS,
    rare_variants=RARE_MASKS,
    bindings={
        "jax": "jnp.place(x, jnp.broadcast_to(mask, x.shape), source, inplace=False)",
        "paddle": "paddle.masked_scatter",
        "torch": "torch.masked_scatter",
    },
)
NONZERO = Op(
    "nonzero",
    (X,),
    lambda x: {"out": Integers(np.argwhere(x), ("int32", "int64"))},
    values=fills.zeros_and_ties,
    dtypes=MOVABLE,
    variants={"all-zero": change(values=fills.zeros)},
    bindings={
        "jax": "supported_if(settings['mode'] == 'eager', 'a compiled shape cannot follow the data')"
        " and jnp.argwhere(x)",
        "paddle": "supported_if(x.ndim, 'it needs an axis') and paddle.nonzero(x)",
        "tinygrad": "x.nonzero",
        "torch": "torch.nonzero",
    },
)
