"""The largest and the smallest element, and where they are. A NaN is both."""

from dataclasses import replace
from typing import Any

import numpy as np

from opcheck.ops.declare import BOOL, FLOATS, INTEGERS, Array, Exact, OneOf, Op, change, fills
from opcheck.ops.reduction import ties
from opcheck.ops.reduction.rowwise import reduction

ORDERED = (*FLOATS, *INTEGERS, BOOL)
NOT_EMPTY = range(1, 2**20 + 1)
# Zero is no neutral start for either.
ONE_SIGN = {
    "max": {"all-negative": change(values=fills.between(-4, -1))},
    "min": {"all-positive": change(values=fills.between(1, 4))},
}

# Its manual says that every tied element gets the whole gradient, which is no subgradient.
PADDLE_UNTIED = (
    "supported_if(x.stop_gradient or paddle.in_dynamic_mode() and (x == paddle.{0}(x, axis, True)).sum() "
    "== paddle.{0}(x, axis).size, 'each tie gets the whole gradient') and [paddle.{0}(x, axis, keepdim)]"
)
TORCH_WITH_INDICES = (
    "torch.{0}(x, axis, keepdim) if axis is not None "
    "else supported_if(not keepdim, 'keepdim needs an axis') and [torch.{0}(x)]"
)


def _family(end: str) -> tuple[Op, Op, Op]:
    def place(x: Array) -> Array:
        return np.asarray(getattr(x, f"arg{end}")(1, keepdims=True))

    def value(x: Array) -> Exact:
        return ties.picked(np.take_along_axis(x, place(x), 1))

    def index(x: Array) -> OneOf:
        return ties.indices(x, place(x))

    def gradient(upstream: Array, x: Array) -> OneOf:
        return ties.at_rank(x, upstream, -1 if end == "max" else 0)

    common: dict[str, Any] = {"lengths": NOT_EMPTY, "variants": ONE_SIGN[end]}
    return (
        reduction(
            f"a{end}",
            value,
            gradient,
            dtypes=ORDERED,
            bindings={
                "jax": f"jnp.a{end}(x, axis, keepdims=keepdim)",
                "paddle": f"paddle.a{end}",
                "tinygrad": f"x.{end}",
                "torch": f"torch.a{end}(x, () if axis is None else axis, keepdim)",
            },
            **common,
        ),
        reduction(
            end,
            lambda x: {"out": value(x), "indices": replace(index(x), optional=True)},
            gradient,
            several_axes=False,
            dtypes=ORDERED,
            outputs=("out", "indices"),
            bindings={
                "jax": f"[jnp.{end}(x, axis, keepdims=keepdim)]",
                "paddle": PADDLE_UNTIED.format(end),
                "tinygrad": f"[x.{end}(axis, keepdim)]",
                "torch": TORCH_WITH_INDICES.format(end),
            },
            **common,
        ),
        reduction(
            f"arg{end}",
            index,
            several_axes=False,
            dtypes=ORDERED,
            bindings={
                "jax": f"jnp.arg{end}(x, axis, keepdims=keepdim)",
                "paddle": f"paddle.arg{end}",
                "tinygrad": f"x.arg{end}",
                "torch": f"supported_if(x.dtype != torch.bool, 'it takes no bool') "
                f"and torch.arg{end}(x, axis, keepdim)",
            },
            **common,
        ),
    )


AMAX, MAX, ARGMAX = _family("max")
AMIN, MIN, ARGMIN = _family("min")
