"""Pools that are given the size of their output, and choose the windows."""

from dataclasses import replace

from opcheck.ops.declare import Array, Close, Input, Op, Shape, change
from opcheck.ops.layers.maxima import INDICES, maxima, maxima_gradient, with_indices
from opcheck.ops.layers.window_variants import as_planes
from opcheck.ops.layers.windows import Windows

SIZES = {"global": (1, 1), "dividing": (7, 4), "larger-than-the-input": (9, 11)}


def averaging(x: Array, output_size: Shape) -> tuple[Windows, Array]:
    windows = Windows.adaptive(x.shape[2:], output_size)
    return windows, windows.inside / windows.inside.sum(1, keepdims=True)


def average(x: Array, output_size: Shape) -> dict[str, Close]:
    windows, weights = averaging(x, output_size)
    return {"out": windows.weigh(x, weights, weights)}


def average_backward(upstream: Array, x: Array, output_size: Shape) -> dict[str, Close]:
    windows, weights = averaging(x, output_size)
    return {"x": windows.spread(upstream, weights, weights)}


ADAPTIVE_AVG_POOL2D = Op(
    "adaptive_avg_pool2d",
    inputs=(Input("x"),),
    forward=average,
    backward=average_backward,
    degree=1,
    shape=(2, 3, 7, 8),
    attributes={"output_size": (3, 5)},
    variants={name: change(attributes={"output_size": size}) for name, size in SIZES.items()},
    arrange=as_planes(2),
    accepts=lambda setup: len(setup.shape) == 4 and min(setup.shape[1:]) > 0,
    output=lambda setup: ((*setup.shape[:2], *setup.attributes["output_size"]), setup.dtype),
    bindings={"paddle": "F.adaptive_avg_pool2d", "torch": "F.adaptive_avg_pool2d"},
)
ADAPTIVE_MAX_POOL2D = replace(
    ADAPTIVE_AVG_POOL2D,
    name="adaptive_max_pool2d",
    forward=lambda x, output_size, return_indices: maxima(
        Windows.adaptive(x.shape[2:], output_size), x, return_indices
    ),
    backward=lambda upstream, x, output_size, return_indices: {
        "x": maxima_gradient(Windows.adaptive(x.shape[2:], output_size), upstream, x)
    },
    degree=0,
    attributes={**ADAPTIVE_AVG_POOL2D.attributes, "return_indices": False},
    variants={**ADAPTIVE_AVG_POOL2D.variants, **INDICES},
    outputs=("out", "indices"),
    bindings=dict.fromkeys(
        ("paddle", "torch"), with_indices("F.adaptive_max_pool2d(x, output_size, return_indices)")
    ),
)
