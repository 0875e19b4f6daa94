# mypy: disable-error-code="import-not-found"
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.core import fills
from opcheck.core.bound import Close
from opcheck.core.dtypes import BF16, F32, Array, ElementType, Shape
from opcheck.core.op import Change, Input, Op, Setup, Sized, change
from opcheck.gpu import norm_plans
from opcheck.ops.norms.layer_norm import NORM
from opcheck.ops.norms.normalization import EPS, Normalized, reshaped
from opcheck.ops.sizes import large, model

if TYPE_CHECKING:
    import paddle
    import tinygrad
    import torch

    from opcheck.targets.jax import standardized
    from opcheck.targets.paddle import on_gpu
    from opcheck.targets.tinygrad import apply_layer

IMAGES: dict[str, tuple[ElementType, Shape]] = {
    "past-2e31": (BF16, (2**11 + 1, 64, 2**14)),
    "past-2e32": (BF16, (2**12 + 1, 64, 2**14)),
    "65537-rows": (F32, (2**16 + 1, 96, 11)),
    "very-wide-rows": (F32, (2, 32, 2**18 + 1)),
}
FIRST, LAST = {"groups": 32}, {"groups": 32, "channels_last": True}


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


def image(**fields: Any) -> Change:
    """Channels last at rank 4 or more, below which PyTorch has no such kernel."""

    def changed(setup: Setup) -> Setup:
        shape = (*setup.shape[:2], 3, setup.shape[2]) if len(setup.shape) == 3 else setup.shape
        return to_channels_last(replace(setup, shape=shape, **fields))

    return changed


def accepts(setup: Setup) -> bool:
    if len(setup.shape) < 3 or (setup.frozen and not setup.backward):
        return False
    per_group, left_over = divmod(channels(setup)[0], setup.attributes["groups"])
    return per_group > 0 and not left_over


def large_images() -> Iterator[Sized]:
    for name, (dtype, (batch, depth, positions)) in IMAGES.items():
        yield large(name, dtype, (batch, depth, positions), backward=True, attributes=FIRST)
        if name != "past-2e32":
            yield large(
                f"{name}-channels-last", dtype, (batch, positions, depth), backward=True, attributes=LAST
            )


def model_images(shape: Shape) -> Iterator[Sized]:
    yield model(shape, variant=change(attributes=FIRST))
    yield model((shape[0], *shape[2:], shape[1]), BF16, "-channels-last", change(attributes=LAST))


def jax_group_norm(x: Any, weight: Any, bias: Any, groups: int, channels_last: bool, eps: float) -> Any:
    first = x.swapaxes(1, -1) if channels_last else x
    rows = first.reshape(len(x), groups, math.prod(x.shape[1:]) // groups)
    out = standardized(rows, -1, eps, weight, bias).reshape(first.shape)
    return out.swapaxes(1, -1) if channels_last else out


def paddle_group_norm(x: Any, weight: Any, bias: Any, groups: int, channels_last: bool, eps: float) -> Any:
    if hasattr(paddle.nn.functional, "group_norm"):
        positions = ("L", "HW", "DHW")[x.ndim - 3]
        return paddle.nn.functional.group_norm(
            x, groups, eps, weight, bias, f"N{positions}C" if channels_last else f"NC{positions}"
        )
    # Before 3.0 there is only the layer, which takes these two names at any rank.
    channels, layout = (x.shape[-1], "NHWC") if channels_last else (x.shape[1], "NCHW")
    if not paddle.in_dynamic_mode():
        raise NotImplementedError("the layer cannot be made inside a static graph")
    layer = paddle.nn.GroupNorm(groups, channels, eps, False, False, layout)
    vars(layer).update(weight=weight, bias=bias)
    if channels_last and x.ndim != 4 and on_gpu():
        # There the 16-bit kernels read exactly four sizes, whatever the rank.
        return layer(x.reshape([x.shape[0], math.prod(x.shape[1:-1]), 1, channels])).reshape(x.shape)
    return layer(x)


def tinygrad_group_norm(x: Any, weight: Any, bias: Any, groups: int, channels_last: bool, eps: float) -> Any:
    if channels_last:
        raise NotImplementedError("GroupNorm takes channels first")
    return apply_layer(tinygrad.nn.GroupNorm(groups, x.shape[1], eps), x, weight=weight, bias=bias)


def torch_group_norm(x: Any, weight: Any, bias: Any, groups: int, channels_last: bool, eps: float) -> Any:
    if channels_last:
        # To PyTorch this is a matter of strides, by which it picks its channels-last kernel.
        return torch.nn.functional.group_norm(x.movedim(-1, 1), groups, weight, bias, eps).movedim(1, -1)
    return torch.nn.functional.group_norm(x, groups, weight, bias, eps)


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
    variants={
        "channels-last": to_channels_last,
        "channels-last-image": image(),
        "channels-last-image-large-mean": image(values=fills.large_mean),
        "channels-last-image-frozen-x": image(frozen=frozenset({"x"})),
    },
    rare_variants={
        "one-group": change(attributes={"groups": 1}),
        "group-per-channel": change(attributes={"groups": 6}),
    },
    arrange=lambda rows, width: (rows, 6 if rows * width < 2**13 else 2, width),
    accepts=accepts,
    bindings={
        "jax": jax_group_norm,
        "paddle": paddle_group_norm,
        "tinygrad": tinygrad_group_norm,
        "torch": torch_group_norm,
    },
    kernels=norm_plans.GroupNorm(),
    large=tuple(large_images()),
    # As in a diffusion model's first and last stages.
    model=tuple(each for shape in ((8, 320, 64, 64), (16, 1280, 16, 16)) for each in model_images(shape)),
    timed=lambda setup: change(shape=(setup.shape[0] // 64, 64, setup.shape[-1]), attributes=FIRST)(setup),
)
