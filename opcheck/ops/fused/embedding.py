"""Rows of a table. A case's shape is the table's."""

# mypy: disable-error-code="import-not-found"
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.ops.declare import INT32, INT64, Array, Close, Exact, Input, Op, Setup, Shape, change, fills

if TYPE_CHECKING:
    import tinygrad

    from opcheck.targets.tinygrad import apply_layer, supported_if


def is_padding(weight: Array, index: Array, padding_idx: int | None) -> Array:
    return np.asarray(index == (-1 if padding_idx is None else padding_idx % len(weight)))[..., None]


def forward(weight: Array, index: Array, padding_idx: int | None) -> dict[str, Exact]:
    # For the padding index Paddle gives zeros, and PyTorch the stored row. A one-hot sum turns −0 into 0.
    rows, padding = weight[index], is_padding(weight, index, padding_idx)
    return {"out": Exact(np.where(padding, 0, rows), also=np.where(padding, rows, rows + 0.0))}


def backward(upstream: Array, weight: Array, index: Array, padding_idx: int | None) -> dict[str, Close]:
    pull = np.where(is_padding(weight, index, padding_idx), 0, upstream)
    value, scale = np.zeros((2, *weight.shape))
    np.add.at(value, index, pull)
    np.add.at(scale, index, np.abs(pull))
    return {"weight": Close(value, scale, index.size)}


def index_shape(setup: Setup) -> Shape:
    return tuple(setup.hints.get("index", (3, 5)))


def tinygrad_embedding(weight: Any, index: Any, padding_idx: int | None) -> Any:
    supported_if(padding_idx is None, "Embedding has no padding index")
    return apply_layer(tinygrad.nn.Embedding(*weight.shape), index, weight=weight)


EMBEDDING = Op(
    "embedding",
    inputs=(Input("weight"), Input("index", index_shape, dtype=INT64, below=lambda setup: setup.shape[0])),
    forward=forward,
    backward=backward,
    shape=(6, 33),
    attributes={"padding_idx": None},
    variants={
        "padding-index-0": change(attributes={"padding_idx": 0}, hints={"index": (4, 16)}),
        "negative-padding-index": change(attributes={"padding_idx": -1}, hints={"index": (4, 16)}),
        "int32-indices": change(types={"index": INT32}),
        "no-indices": change(hints={"index": (2, 0)}),
        "one-index": change(hints={"index": (1,)}),
        "unused-rows": change(shape=(300, 5)),
    },
    rare_variants={"many-repeats": change(shape=(2, 8), hints={"index": (2, 2048)}, upstream=fills.ones)},
    accepts=lambda setup: len(setup.shape) == 2 and setup.shape[0] > 0,
    output=lambda setup: ((*index_shape(setup), setup.shape[1]), setup.dtype),
    bindings={
        "paddle": "F.embedding(index, weight, padding_idx)",
        "tinygrad": tinygrad_embedding,
        "torch": "F.embedding(index, weight, padding_idx)",
    },
)
