"""Reading by a tensor of indices."""

import inspect
import math
from typing import Any

from opcheck.ops.declare import INT64, Input, Setup, Shape, change
from opcheck.ops.indexing.indices import (
    INT32_INDEX,
    LAST_AXIS,
    MIDDLE_AXIS,
    MORE_INDICES,
    NEGATIVE,
    NO_INDICES,
    SHORTER_INDEX,
    Repeats,
    at_elements,
    has_dim,
    index_count,
    index_fill,
    index_of_elements,
    index_of_slices,
)
from opcheck.ops.indexing.moving import X, mover


def tinygrad_gather(x: Any, index: Any, dim: int) -> Any:
    # The index came first until May 2024.
    is_dim_first = next(iter(inspect.signature(x.gather).parameters)) == "dim"
    return x.gather(dim, index) if is_dim_first else x.gather(index, dim)


def flat_index_shape(setup: Setup) -> Shape:
    count = index_count(setup, math.prod(setup.shape), Repeats.ANY)
    return (count // 3, 3) if count > 2 else (count,)


GATHER = mover(
    "gather",
    lambda x, index, dim: x[at_elements(index, dim)],
    (X, index_of_elements(Repeats.ANY)),
    has_dim,
    attributes={"dim": 0},
    variants={
        "last-axis": LAST_AXIS,
        "middle-axis": MIDDLE_AXIS,
        "shorter-index": SHORTER_INDEX,
        "more-indices": MORE_INDICES,
        "no-indices": NO_INDICES,
    },
    rare_variants={"int32-index": INT32_INDEX, "one-index": change(hints={"count": 1})},
    bindings={
        "jax": "supported_if(all(index.shape[at] == size for at, size in enumerate(x.shape)"
        " if at != dim % x.ndim), 'the other axes must match') and jnp.take_along_axis(x, index, dim)",
        "paddle": "paddle.take_along_axis(x, index, dim, False)",
        "tinygrad": tinygrad_gather,
        "torch": "torch.gather(x, dim, index)",
    },
)
INDEX_SELECT = mover(
    "index_select",
    lambda x, index, dim: x.take(index, dim),
    (X, index_of_slices(Repeats.ANY)),
    has_dim,
    attributes={"dim": 0},
    variants={"last-axis": LAST_AXIS, "middle-axis": MIDDLE_AXIS, "no-indices": NO_INDICES},
    rare_variants={
        "more-indices": MORE_INDICES,
        "int32-index": INT32_INDEX,
        "one-index": change(hints={"count": 1}),
    },
    bindings={"jax": "jnp.take", "paddle": "paddle.index_select", "torch": "x.index_select(dim, index)"},
)
TAKE = mover(
    "take",
    lambda x, index: x.take(index),
    (
        X,
        Input(
            "index",
            flat_index_shape,
            dtype=INT64,
            draw=lambda setup: index_fill(setup, math.prod(setup.shape), Repeats.ANY),
        ),
    ),
    variants={"negative-indices": NEGATIVE, "no-indices": NO_INDICES},
    bindings={"jax": "jnp.take", "paddle": "paddle.take", "torch": "torch.take"},
)
