"""Losses of the difference between `x` and `target`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opcheck.ops.declare import Array, Close, Input, Op, change
from opcheck.ops.layers.reduced_loss import elementwise_loss


def distance_loss(name: str, loss: Callable[..., Array], slope: Callable[..., Array], **fields: Any) -> Op:
    """`loss` and `slope` take the size of the difference, which a kernel gets with one rounding."""

    def losses(x: Array, target: Array, **attributes: float) -> Close:
        value = np.asarray(loss(np.abs(x - target), **attributes))
        return Close(value, value)

    def slopes(x: Array, target: Array, **attributes: float) -> dict[str, Close]:
        size = slope(np.abs(x - target), **attributes)
        # Where the two are equal, any slope between those on either side is right.
        value, leeway = size * np.sign(x - target), size * (x == target)
        return {"x": Close(value, size, leeway=leeway), "target": Close(-value, size, leeway=leeway)}

    fields = {
        "degree": 2,
        "bindings": dict.fromkeys(("paddle", "torch"), f"F.{name}(x, target, reduction=reduction)"),
    } | fields
    return elementwise_loss(name, losses, slopes, inputs=(Input("x"), Input("target")), **fields)


def huber(distance: Array, delta: float) -> Array:
    return np.where(distance < delta, distance**2 / 2, delta * (distance - delta / 2))


MSE_LOSS = distance_loss("mse_loss", np.square, lambda distance: 2 * distance)
L1_LOSS = distance_loss("l1_loss", lambda distance: distance, np.ones_like, degree=1)
SMOOTH_L1_LOSS = distance_loss(
    "smooth_l1_loss",
    lambda distance, beta: huber(distance, beta) / beta if beta else distance,
    lambda distance, beta: np.minimum(distance / beta, 1) if beta else np.ones_like(distance),
    attributes={"beta": 1.0},
    variants={f"beta-{beta:g}": change(attributes={"beta": beta}) for beta in (0.0, 0.375)},
    bindings={
        # By default Paddle's is Huber's loss, which is the same at a beta of 1.
        "paddle": "supported_if(beta > 0, 'its delta is positive') and "
        "F.smooth_l1_loss(x, target, reduction, beta, **newer(F.smooth_l1_loss, beta != 1, is_huber=False))",
        "torch": "F.smooth_l1_loss(x, target, reduction=reduction, beta=beta)",
    },
)
HUBER_LOSS = distance_loss(
    "huber_loss",
    huber,
    lambda distance, delta: np.minimum(distance, delta),
    attributes={"delta": 0.75},
    variants={"delta-2": change(attributes={"delta": 2.0})},
    bindings={"paddle": "F.smooth_l1_loss", "torch": "F.huber_loss"},
)
