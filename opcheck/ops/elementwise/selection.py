"""`where`, `clamp` and `lerp`, which choose between tensors or mix them."""

from dataclasses import replace
from typing import Any

import numpy as np

from opcheck.core.dtypes import NUMBERS
from opcheck.ops.broadcast import OPERANDS, RARE_VARIANTS, VARIANTS, broadcast_shape, unbroadcast
from opcheck.ops.declare import BOOL, FLOATS, Array, Close, Exact, Input, Op, Setup, Trait, change, fills
from opcheck.ops.elementwise.unary import Pieces, calls, either_zero, unary


def shares(upstream: Array, **weighted: tuple[Any, Any]) -> dict[str, Close]:
    """Each input's gradient, from the input and its weight in the output."""
    return {
        name: unbroadcast(upstream * weight, np.abs(upstream) * (1 + np.abs(weight)), np.shape(tensor))
        for name, (tensor, weight) in weighted.items()
    }


def where(x: Any, y: Any, condition: Array) -> dict[str, Exact]:
    return {"out": either_zero(np.where(condition, x, y))}


def where_backward(upstream: Array, x: Any, y: Any, condition: Array) -> dict[str, Close]:
    return shares(upstream, x=(x, condition * 1.0), y=(y, ~condition * 1.0))


def lerp(x: Array, y: Array, weight: Array) -> dict[str, Close]:
    value = np.asarray(x + weight * (y - x))
    # With an infinity, the two usual formulas differ on whether it is that or NaN.
    undefined = np.where(np.isinf(x) | np.isinf(y) | np.isinf(weight), np.inf, 0)
    return {"out": Close(value, (np.abs(x) + np.abs(y)) * (1 + np.abs(weight)), leeway=undefined)}


def limits(setup: Setup) -> dict[str, float | None]:
    """Whole numbers for integers, which a fraction would turn into floats."""
    low, high = setup.hints.get("limits", (0.5, 2))
    convert = (lambda limit: int(limit * 16)) if setup.dtype.is_integer else float
    return {"low": low if low is None else convert(low), "high": high if high is None else convert(high)}


def clamp(x: Array, low: float | None, high: float | None) -> Array:
    floored = x if low is None else np.maximum(x, low)
    return np.asarray(floored if high is None else np.minimum(floored, high))


WHERE = Op(
    "where",
    (*OPERANDS, Input("condition", broadcast_shape, dtype=BOOL)),
    where,
    where_backward,
    Trait.READS_VALUES | Trait.BINARY,
    variants=VARIANTS,
    rare_variants=RARE_VARIANTS,
    output=lambda setup: (broadcast_shape(setup), setup.dtype),
    dtypes=(*NUMBERS, BOOL),
    bindings={
        "jax": "jnp.where(condition, x, y)",
        "paddle": "paddle.where(condition, x, y)",
        "tinygrad": "condition.where(x, y)",
        "torch": "torch.where(condition, x, y)",
    },
)
CLAMP = unary(
    "clamp",
    Pieces(clamp, lambda x, low, high: (clamp(x, low, high) == x) * 1.0),
    calls("clamp", jax="jnp.clip", paddle="paddle.clip", tinygrad="x.clip"),
    derive=limits,
    variants={
        "no-low": change(hints={"limits": (None, 0.5)}),
        "no-high": change(hints={"limits": (0, None)}),
        "equal-limits": change(hints={"limits": (1, 1)}),
    },
    dtypes=NUMBERS,
)
LERP = replace(
    WHERE,
    name="lerp",
    inputs=(*OPERANDS, Input("weight", fill=fills.between(-0.5, 1.5), differentiable=False)),
    forward=lerp,
    backward=lambda upstream, x, y, weight: shares(upstream, x=(x, 1 - weight), y=(y, weight)),
    traits=Trait.READS_VALUES | Trait.ELEMENTWISE,
    degree=1,
    dtypes=FLOATS,
    bindings=calls("lerp", jax=""),
)
