import math
from dataclasses import replace

import numpy as np

from opcheck.core.bound import Close
from opcheck.core.dtypes import Array, Shape
from opcheck.core.op import Input, Op, Setup, change
from opcheck.ops.layer_norm import NORM
from opcheck.ops.normalization import EPS, Normalized, reshaped


class Grouping:
    """Between the caller's layout and (batch, group, channel in group, position)."""

    def __init__(self, shape: Shape, groups: int, channels_last: bool) -> None:
        self.channel_axis = -1 if channels_last else 1
        batch, channels, *positions = self.shape = np.moveaxis(np.empty(shape), self.channel_axis, 1).shape
        self.grouped = (batch, groups, channels // groups, math.prod(positions))

    def data(self, array: Array) -> Array:
        return np.moveaxis(array, self.channel_axis, 1).reshape(self.grouped)

    def parameter(self, array: Array | None) -> Array | None:
        return None if array is None else array.reshape(*self.grouped[1:3], 1)

    def restore(self, expected: Close) -> Close:
        value, scale = (
            np.moveaxis(each.reshape(self.shape), 1, self.channel_axis)
            for each in (expected.value, expected.scale)
        )
        return replace(expected, value=value, scale=scale)


def forward(
    x: Array, weight: Array | None, bias: Array | None, groups: int, channels_last: bool, eps: float
) -> dict[str, Close]:
    layout = Grouping(x.shape, groups, channels_last)
    normalized = Normalized(layout.data(x), 2, eps, centre=True)
    return {"out": layout.restore(normalized.output(layout.parameter(weight), layout.parameter(bias)))}


def backward(
    upstream: Array,
    x: Array,
    weight: Array | None,
    bias: Array | None,
    groups: int,
    channels_last: bool,
    eps: float,
) -> dict[str, Close]:
    layout = Grouping(x.shape, groups, channels_last)
    normalized = Normalized(layout.data(x), 2, eps, centre=True)
    gradients = normalized.gradients(layout.data(upstream), layout.parameter(weight), layout.parameter(bias))
    return {
        name: layout.restore(each) if name == "x" else reshaped(each, (each.value.size,))
        for name, each in gradients.items()
    }


def channels(setup: Setup) -> Shape:
    return (setup.shape[-1 if setup.attributes["channels_last"] else 1],)


def to_channels_last(setup: Setup) -> Setup:
    shape = (*setup.shape[:1], *setup.shape[2:], *setup.shape[1:2])
    return replace(setup, shape=shape, attributes={**setup.attributes, "channels_last": True})


def accepts(setup: Setup) -> bool:
    if len(setup.shape) < 3:
        return False
    per_group, left_over = divmod(channels(setup)[0], setup.attributes["groups"])
    return per_group > 0 and not left_over


GROUP_NORM = Op(
    "group_norm",
    inputs=(
        Input("x"),
        Input("weight", channels, parameter=True, optional=True),
        Input("bias", channels, parameter=True, optional=True),
    ),
    forward=forward,
    backward=backward,
    traits=NORM,
    degree=2,
    # Three channels a group, which no vector load divides.
    shape=(2, 6, 11),
    attributes={"groups": 2, "channels_last": False, "eps": EPS},
    variants={"channels-last": to_channels_last},
    rare_variants={
        "one-group": change(attributes={"groups": 1}),
        "group-per-channel": change(attributes={"groups": 6}),
    },
    arrange=lambda rows, width: (rows, 6 if rows * width < 2**13 else 2, width),
    accepts=accepts,
)
