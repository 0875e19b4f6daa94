import numpy as np

from opcheck.core.bound import Close, Exact
from opcheck.core.dtypes import FLOATS, INTEGERS, Array, Shape
from opcheck.core.op import Input, Op, Setup, Trait, change, in_one_float
from opcheck.ops.broadcast import unbroadcast
from opcheck.ops.layers.contraction import summed


def forward(x: Array, y: Array) -> dict[str, Close | Exact]:
    return {"out": summed(x @ y, np.abs(x) @ np.abs(y), x.shape[-1])}


def backward(upstream: Array, x: Array, y: Array) -> dict[str, Close]:
    # A vector on the left is a row, and one on the right a column.
    if y.ndim == 1:
        upstream = upstream[..., None]
    if x.ndim == 1:
        upstream = upstream[..., None, :]
    rows, columns = np.atleast_2d(x), y[:, None] if y.ndim == 1 else y

    def product(left: Array, right: Array, shape: Shape) -> Close:
        batches = max(left.size // max(left.shape[-2] * left.shape[-1], 1), 1)
        return unbroadcast(left @ right, np.abs(left) @ np.abs(right), shape, batches * left.shape[-1])

    left = product(upstream, columns.swapaxes(-1, -2), rows.shape)
    right = product(rows.swapaxes(-1, -2), upstream, columns.shape)
    return {
        name: Close(each.value.reshape(shape), each.scale.reshape(shape), each.terms)
        for name, each, shape in (("x", left, x.shape), ("y", right, y.shape))
    }


def second_shape(setup: Setup) -> Shape:
    depth = setup.shape[-1]
    if "vector" in setup.hints:
        return (depth,)
    batch = (2, *[1] * (len(setup.shape) - 2)) if "batched" in setup.hints else ()
    return (*batch, depth, setup.hints.get("columns", 17 if depth <= 8192 else 2))


def output_shape(setup: Setup) -> Shape:
    second = second_shape(setup)
    batch = np.broadcast_shapes(setup.shape[:-2], second[:-2])
    return (*batch, *setup.shape[-2:-1], *second[1:][-1:])


MATMUL = Op(
    "matmul",
    inputs=(Input("x"), Input("y", second_shape)),
    forward=forward,
    backward=backward,
    traits=Trait.READS_VALUES | Trait.REDUCES | Trait.AUTOCASTS,
    degree=2,
    variants={
        "batched": change(hints={"batched": True}),
        "by-a-vector": change(hints={"vector": True}),
        "vector-by-a-batch": change(shape=(33,), hints={"batched": True}),
        "two-vectors": change(shape=(33,), hints={"vector": True}),
    },
    rare_variants={f"columns-{count}": change(hints={"columns": count}) for count in (0, 1, 129)},
    accepts=lambda setup: len(setup.shape) >= 1,
    dtypes=(*FLOATS, *INTEGERS),
    output=lambda setup: (output_shape(setup), setup.dtype),
    plain=lambda setup: in_one_float(setup) and min(len(setup.shape), len(second_shape(setup))) >= 2,
    bindings={
        "jax": "jnp.matmul",
        "paddle": "paddle.matmul",
        "tinygrad": "x.matmul",
        "torch": "torch.matmul",
    },
)
