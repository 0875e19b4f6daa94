"""What the losses share: a loss for each element, which is then kept, summed or averaged."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from opcheck.ops.declare import Array, Close, Op, change

REDUCTIONS = {
    "sum": change(attributes={"reduction": "sum"}),
    # More terms than a sum in 16 bits can take.
    "mean-of-many": change(attributes={"reduction": "mean"}, shape=(2053, 3)),
}
MEAN = {"mean": change(attributes={"reduction": "mean"})}


def reduced(losses: Close, reduction: str, divisor: float) -> Close:
    if reduction == "none":
        return losses

    def total(terms: Array) -> Array:
        return np.asarray(terms.sum() / np.float64(divisor))

    # The mean of nothing is NaN to some frameworks and 0 to others.
    also = np.zeros(()) if not divisor else None if losses.also is None else total(losses.also)
    return Close(total(losses.value), total(losses.scale), losses.value.size, also=also)


def divisor_of(x: Array, reduction: str) -> int:
    return x.size if reduction == "mean" else len(x) if reduction == "batchmean" else 1


def elementwise_loss(
    name: str, losses: Callable[..., Close], slopes: Callable[..., Mapping[str, Close]], **fields: Any
) -> Op:
    """`losses` and `slopes` take the op's arguments but for `reduction`, and answer for each element."""

    def forward(x: Array, reduction: str, **others: Any) -> dict[str, Close]:
        return {"out": reduced(losses(x, **others), reduction, divisor_of(x, reduction))}

    def backward(upstream: Array, x: Array, reduction: str, **others: Any) -> dict[str, Close]:
        share = upstream / np.float64(divisor_of(x, reduction))
        return {
            role: Close(each.value * share, each.scale * np.abs(share), leeway=each.leeway * np.abs(share))
            for role, each in slopes(x, **others).items()
        }

    return Op(
        name,
        forward=forward,
        backward=backward,
        attributes={"reduction": "none", **fields.pop("attributes", {})},
        variants={**REDUCTIONS, **fields.pop("variants", {})},
        main_variants=MEAN,
        # Most calls have no weights, and not every framework takes them.
        absent=frozenset(each.name for each in fields["inputs"] if each.optional),
        output=lambda setup: (setup.shape if setup.attributes["reduction"] == "none" else (), setup.dtype),
        **fields,
    )
