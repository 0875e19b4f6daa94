"""Writing the slices of `x` that vectors of indices name."""

from opcheck.core.fills import Fill
from opcheck.ops.declare import FLOATS, INT64, INTEGERS, Input, Setup, Shape, change
from opcheck.ops.indexing.indices import (
    INT32_INDEX,
    LAST_AXIS,
    MIDDLE_AXIS,
    MORE_INDICES,
    NEGATIVE,
    NO_INDICES,
    WRITTEN_TWICE,
    Repeats,
    has_dim,
    index_count,
    index_fill,
    index_of_slices,
    length,
)
from opcheck.ops.indexing.moving import X, resized
from opcheck.ops.indexing.writing import writer

JAX_SLICES = "x.at[(slice(None),) * (dim % x.ndim) + (index,)]"


def slices_shape(setup: Setup) -> Shape:
    return resized(setup.shape, setup.attributes["dim"], index_count(setup, length(setup), Repeats.ANY))


def indexed_axes(setup: Setup) -> Shape:
    return setup.shape[: setup.hints.get("axes", 1)]


def put_repeats(setup: Setup) -> Repeats:
    return Repeats.ANY if setup.attributes["accumulate"] else Repeats.NEVER


def put_count(setup: Setup) -> int:
    return index_count(setup, min(indexed_axes(setup)), put_repeats(setup))


def put_indices(setup: Setup) -> Fill:
    return index_fill(setup, min(indexed_axes(setup)), put_repeats(setup))


def put_values_shape(setup: Setup) -> Shape:
    rest = setup.shape[len(indexed_axes(setup)) :]
    return rest if "broadcast" in setup.hints else (put_count(setup), *rest)


INDEX_ADD = writer(
    "index_add",
    lambda x, index, source, dim: (x.take(index, dim), source),
    (X, index_of_slices(Repeats.ANY), Input("source", slices_shape)),
    has_dim,
    reduction=lambda attributes: "sum",
    degree=1,
    dtypes=(*FLOATS, *INTEGERS),
    attributes={"dim": 0},
    variants={"last-axis": LAST_AXIS, "middle-axis": MIDDLE_AXIS, "more-indices": MORE_INDICES},
    rare_variants={"no-indices": NO_INDICES, "int32-index": INT32_INDEX},
    bindings={
        "jax": f"{JAX_SLICES}.add(source)",
        "paddle": "paddle.index_add(x, index, dim, source)",
        "torch": "torch.index_add(x, dim, index, source)",
    },
)
INDEX_FILL = writer(
    "index_fill",
    lambda x, index, value, dim: (x.take(index, dim), value),
    (X, index_of_slices(Repeats.NEVER), Input("value", scalar=True)),
    has_dim,
    attributes={"dim": 0},
    variants={"last-axis": LAST_AXIS, "middle-axis": MIDDLE_AXIS, "no-indices": NO_INDICES},
    rare_variants={"written-twice": WRITTEN_TWICE, "negative-indices": NEGATIVE},
    bindings={
        "jax": f"{JAX_SLICES}.set(value)",
        "paddle": "paddle.index_fill(x, index, dim, value)",
        "torch": "torch.index_fill(x, dim, index, value)",
    },
)
INDEX_PUT = writer(
    "index_put",
    lambda x, indices, values, accumulate: (x[tuple(indices)], values),
    (
        X,
        Input(
            "indices",
            shapes=lambda setup: [(put_count(setup),)] * len(indexed_axes(setup)),
            dtype=INT64,
            draw=put_indices,
        ),
        Input("values", put_values_shape),
    ),
    lambda setup: bool(setup.shape),
    reduction=lambda attributes: "sum" if attributes["accumulate"] else None,
    degree=1,
    shape=(7, 9),
    attributes={"accumulate": False},
    variants={
        "accumulate": change(attributes={"accumulate": True}, hints={"per_place": 2}),
        "two-axes": change(hints={"axes": 2}),
        "negative-indices": NEGATIVE,
        "broadcast": change(hints={"broadcast": True}),
    },
    rare_variants={
        "accumulate-on-two-axes": change(attributes={"accumulate": True}, hints={"axes": 2}),
        "written-twice": WRITTEN_TWICE,
        "no-indices": NO_INDICES,
    },
    bindings={
        "jax": "getattr(x.at[tuple(indices)], 'add' if accumulate else 'set')(values)",
        "paddle": "paddle.index_put(x, tuple(indices), values, accumulate)",
        "torch": "torch.index_put",
    },
)
