"""The `k` largest or smallest along an axis, in order, and where they are. NaN is the largest of all."""

# mypy: disable-error-code="import-not-found"
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.core.op import Attributes
from opcheck.ops.declare import (
    FLOATS,
    INTEGERS,
    Array,
    Close,
    Exact,
    Input,
    Integers,
    OneOf,
    Op,
    Setup,
    change,
)
from opcheck.ops.reduction.sorting import SHAPE
from opcheck.ops.reduction.ties import INDICES, picked, same

if TYPE_CHECKING:
    from jax import lax

    from opcheck.targets.jax import supported_if


def places(x: Array, k: int, dim: int, largest: bool) -> Array:
    order = np.argsort(x, dim, kind="stable")
    return np.take(np.flip(order, dim) if largest else order, range(k), dim)


def forward(x: Array, k: int, dim: int, largest: bool) -> dict[str, Exact | OneOf]:
    indices = places(x, k, dim, largest)
    values = np.take_along_axis(x, indices, dim)

    def nearest(got: Array) -> Integers:
        got = np.clip(got, 0, x.shape[dim] - 1)
        is_right = same(np.take_along_axis(x, got, dim), values).all(dim, keepdims=True)
        is_right &= np.diff(np.sort(got, dim), axis=dim).all(dim, keepdims=True)
        return Integers(np.where(is_right, got, indices), INDICES)

    return {
        "out": picked(values),
        "indices": OneOf(
            Integers(indices, INDICES), nearest, "Tied elements may come in any order, each once"
        ),
    }


def backward(upstream: Array, x: Array, k: int, dim: int, largest: bool) -> dict[str, Close]:
    value, is_tied = np.zeros(x.shape), np.zeros(x.shape, bool)
    np.put_along_axis(value, places(x, k, dim, largest), upstream, dim)
    order = np.argsort(x, dim)
    ranked = np.take_along_axis(x, order, dim)
    twins = (np.diff(ranked, axis=dim, prepend=np.nan) == 0) | (np.diff(ranked, axis=dim, append=np.nan) == 0)
    np.put_along_axis(is_tied, order, twins, dim)
    # Tied elements may swap or share their gradients.
    leeway = is_tied * 2 * np.abs(upstream).max(dim, keepdims=True, initial=0)
    return {"x": Close(value, np.abs(value), leeway=leeway)}


def count(setup: Setup) -> Attributes:
    return {"k": min(setup.hints.get("k", 3), setup.shape[setup.attributes["dim"]])}


def accepts(setup: Setup) -> bool:
    """The gradient of a sorting network over a long row takes minutes to compile."""
    return bool(setup.shape) and not (setup.backward and setup.shape[setup.attributes["dim"]] > 129)


def jax_topk(x: Any, k: int, dim: int, largest: bool) -> Any:
    supported_if(largest, "top_k takes the largest")
    return lax.top_k(x, k, axis=dim)


TOPK = Op(
    "topk",
    inputs=(Input("x"),),
    forward=forward,
    backward=backward,
    dtypes=(*FLOATS, *INTEGERS),
    shape=SHAPE,
    attributes={"k": 3, "dim": -1, "largest": True},
    variants={
        "smallest": change(attributes={"largest": False}),
        "first-axis": change(attributes={"dim": 0}),
        "k-1": change(hints={"k": 1}),
        "k-0": change(hints={"k": 0}),
        "whole-axis": change(hints={"k": 2**13}),
    },
    rare_variants={"vocabulary": change(shape=(2, 32000), hints={"k": 50})},
    derive=count,
    accepts=accepts,
    output=None,
    outputs=("out", "indices"),
    bindings={
        "jax": jax_topk,
        "paddle": "supported_if(k, 'k is at least 1') and paddle.topk(x, k, dim, largest)",
        "tinygrad": "x.topk",
        "torch": "torch.topk",
    },
)
