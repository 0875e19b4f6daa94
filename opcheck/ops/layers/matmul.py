import numpy as np

from opcheck.core.bound import Close
from opcheck.core.dtypes import Array, Shape
from opcheck.core.op import Input, Op, Setup, Trait, change
from opcheck.ops.broadcast import unbroadcast


def forward(x: Array, y: Array) -> dict[str, Close]:
    return {"out": Close(x @ y, np.abs(x) @ np.abs(y), x.shape[-1])}


def backward(upstream: Array, x: Array, y: Array) -> dict[str, Close]:
    def product(left: Array, right: Array, shape: Shape) -> Close:
        batches = max(left.size // max(left.shape[-2] * left.shape[-1], 1), 1)
        return unbroadcast(left @ right, np.abs(left) @ np.abs(right), shape, batches * left.shape[-1])

    return {
        "x": product(upstream, y.swapaxes(-1, -2), x.shape),
        "y": product(x.swapaxes(-1, -2), upstream, y.shape),
    }


def second_shape(setup: Setup) -> Shape:
    depth = setup.shape[-1]
    batch = (2, *[1] * (len(setup.shape) - 2)) if "batched" in setup.hints else ()
    return (*batch, depth, setup.hints.get("columns", 17 if depth <= 8192 else 2))


def output_shape(setup: Setup) -> Shape:
    second = second_shape(setup)
    return (*np.broadcast_shapes(setup.shape[:-2], second[:-2]), setup.shape[-2], second[-1])


MATMUL = Op(
    "matmul",
    inputs=(Input("x"), Input("y", second_shape)),
    forward=forward,
    backward=backward,
    traits=Trait.READS_VALUES | Trait.REDUCES | Trait.AUTOCASTS,
    degree=2,
    variants={"batched": change(hints={"batched": True})},
    rare_variants={f"columns-{count}": change(hints={"columns": count}) for count in (0, 1, 129)},
    accepts=lambda setup: len(setup.shape) >= 2,
    output=lambda setup: (output_shape(setup), setup.dtype),
    bindings={"paddle": "paddle.matmul", "tinygrad": "x.matmul", "torch": "torch.matmul"},
)
