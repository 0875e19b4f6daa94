"""Writing each element of `src` to the place along `dim` that `index` gives it."""

from collections.abc import Mapping
from typing import Any

from opcheck.core.op import Change
from opcheck.ops.declare import FLOATS, INTEGERS, Array, Input, Op, Setup, Shape, change, fills
from opcheck.ops.indexing.indices import (
    INT32_INDEX,
    LAST_AXIS,
    MIDDLE_AXIS,
    MORE_INDICES,
    NO_INDICES,
    SHORTER_INDEX,
    WRITTEN_TWICE,
    Repeats,
    at_elements,
    has_dim,
    index_of_elements,
)
from opcheck.ops.indexing.moving import X
from opcheck.ops.indexing.writing import writer

LARGER_SRC = change(hints={"margin": 1})
JAX_LIMIT = "supported_if(src.shape == index.shape, 'the values must have the shape of the indices')"
JAX_PLACES = (
    "x.at[tuple(index if axis == dim % x.ndim else each"
    " for axis, each in enumerate(jnp.indices(index.shape, sparse=True)))]"
)
JAX_METHODS = {"sum": "add", "prod": "multiply", "amax": "max", "amin": "min"}


def pair(x: Array, index: Array, src: Array, dim: int, **_: Any) -> tuple[Array, Array]:
    return x[at_elements(index, dim)], src[tuple(map(slice, index.shape))]


def scatter(name: str, repeats: Repeats, attributes: Mapping[str, Any], **fields: Any) -> Op:
    index = index_of_elements(repeats)

    def src_shape(setup: Setup) -> Shape:
        return tuple(size + setup.hints.get("margin", 0) for size in index.shape(setup))

    return writer(
        name,
        pair,
        (X, index, Input("src", src_shape)),
        # PyTorch defines the gradient only where all of `src` is written.
        lambda setup: has_dim(setup) and not (setup.backward and "margin" in setup.hints),
        shape=(5, 9),
        attributes={"dim": 0, **attributes},
        **fields,
    )


def reducing(reduce: str, include_self: bool = True, **fields: Any) -> Change:
    return change(attributes={"reduce": reduce, "include_self": include_self}, **fields)


SCATTER = scatter(
    "scatter",
    Repeats.NEVER,
    {},
    variants={
        "last-axis": LAST_AXIS,
        "shorter-index": SHORTER_INDEX,
        "larger-src": LARGER_SRC,
        "written-twice": WRITTEN_TWICE,
        "no-indices": NO_INDICES,
    },
    rare_variants={"middle-axis": MIDDLE_AXIS, "int32-index": INT32_INDEX},
    bindings={
        "jax": f"{JAX_LIMIT} and {JAX_PLACES}.set(src)",
        "paddle": "paddle.put_along_axis(x, index, src, dim, 'assign', True, False)",
        "tinygrad": "x.scatter(dim, index, src)",
        "torch": "torch.scatter(x, dim, index, src)",
    },
)
SCATTER_ADD = scatter(
    "scatter_add",
    Repeats.ANY,
    {},
    reduction=lambda attributes: "sum",
    degree=1,
    dtypes=(*FLOATS, *INTEGERS),
    variants={"last-axis": LAST_AXIS, "shorter-index": SHORTER_INDEX, "more-indices": MORE_INDICES},
    rare_variants={
        "middle-axis": MIDDLE_AXIS,
        "larger-src": LARGER_SRC,
        "no-indices": NO_INDICES,
        "int32-index": INT32_INDEX,
    },
    bindings={
        "jax": f"{JAX_LIMIT} and {JAX_PLACES}.add(src)",
        "paddle": "paddle.put_along_axis(x, index, src, dim, 'add', True, False)",
        "tinygrad": "x.scatter_reduce(dim, index, src, 'sum')",
        "torch": "torch.scatter_add(x, dim, index, src)",
    },
)
SCATTER_REDUCE = scatter(
    "scatter_reduce",
    Repeats.ANY,
    {"reduce": "amax", "include_self": True},
    reduction=lambda attributes: attributes["reduce"],
    degree=1,
    dtypes=(*FLOATS, *INTEGERS),
    variants={
        "amin": reducing("amin"),
        "prod": reducing("prod"),
        "prod-with-zeros": reducing("prod", values=fills.zeros_and_ties),
        "amax-without-a-tied-self": reducing("amax", False, values=fills.ones),
        "mean": reducing("mean"),
        **{f"{reduce}-without-self": reducing(reduce, False) for reduce in ("amax", "sum", "mean")},
    },
    rare_variants={
        **{f"{reduce}-without-self": reducing(reduce, False) for reduce in ("amin", "prod")},
        "more-indices": MORE_INDICES,
        "last-axis": LAST_AXIS,
        "shorter-index": SHORTER_INDEX,
    },
    bindings={
        "jax": "supported_if(include_self and reduce != 'mean', 'a scatter only updates what is there')"
        f" and getattr({JAX_PLACES}, {JAX_METHODS}[reduce])(src)",
        "paddle": "paddle.put_along_axis("
        "x, index, src, dim, {'sum': 'add', 'prod': 'mul'}.get(reduce, reduce), include_self, False)",
        "tinygrad": "x.scatter_reduce(dim, index, src, reduce, include_self)",
        "torch": "torch.scatter_reduce(x, dim, index, src, reduce, include_self=include_self)",
    },
)
