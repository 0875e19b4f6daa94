"""`max_unpool2d`, which puts each value where its index says, in a plane of zeros."""

import math
from typing import Any

import numpy as np

from opcheck.core.op import Attributes
from opcheck.ops.declare import INT64, Array, Exact, Input, Op, Setup, Shape, change
from opcheck.ops.layers.window_variants import NAMES, as_planes
from opcheck.ops.layers.windows import Slide, slides


def output_plane(
    plane: Shape, kernel_size: Shape, stride: Shape, padding: Shape, output_size: Shape | None = None
) -> Shape:
    return output_size or tuple(map(Slide.extent, slides(kernel_size, stride, padding), plane))


def output_size(setup: Setup) -> Attributes:
    """A pool drops the end of an axis that its stride does not divide, and only this size restores it."""
    plane = output_plane(setup.shape[2:], **setup.attributes)
    return {"output_size": tuple(size + 1 for size in plane) if "longer" in setup.hints else None}


def plane_of(setup: Setup) -> Shape:
    return output_plane(setup.shape[2:], **setup.attributes, **output_size(setup))


def planes(tensor: Array) -> Array:
    return tensor.reshape(*tensor.shape[:2], math.prod(tensor.shape[2:]))


def distinct(indices: Array) -> Array:
    """Which of two values with one index is kept is not defined. Here each gets a place of its own, which
    is below the limit as long as that leaves room for one more than each index.
    """
    flat = planes(indices)
    return np.asarray(flat + flat.argsort(-1, kind="stable").argsort(-1)).reshape(indices.shape)


def room(setup: Setup) -> int:
    return math.prod(plane_of(setup)) - math.prod(setup.shape[2:]) + 1


def forward(x: Array, indices: Array, **window: Any) -> dict[str, Exact]:
    out = np.zeros((*x.shape[:2], *output_plane(x.shape[2:], **window)))
    np.put_along_axis(planes(out), planes(indices), planes(x), -1)
    # A kernel may add the value to the zero that is there.
    return {"out": Exact(out, also=out + 0.0)}


def backward(upstream: Array, x: Array, indices: Array, **window: Any) -> dict[str, Exact]:
    return {"x": Exact(np.take_along_axis(planes(upstream), planes(indices), -1).reshape(x.shape))}


def window(*columns: Shape) -> Attributes:
    return dict(zip(NAMES, columns, strict=False))


MAX_UNPOOL2D = Op(
    "max_unpool2d",
    inputs=(Input("x"), Input("indices", dtype=INT64, below=room, within=distinct)),
    forward=forward,
    backward=backward,
    shape=(2, 3, 3, 4),
    attributes=window((2, 2), (2, 2), (0, 0)),
    variants={
        "uneven": change(attributes=window((3, 2), (2, 3), (0, 0))),
        "padded-on-one-axis": change(attributes=window((3, 3), (2, 2), (1, 0))),
        "output-size": change(hints={"longer": True}),
    },
    derive=output_size,
    arrange=as_planes(2),
    accepts=lambda setup: len(setup.shape) == 4 and min(setup.shape[1:]) > 0 and room(setup) > 0,
    output=lambda setup: ((*setup.shape[:2], *plane_of(setup)), setup.dtype),
    bindings={
        "paddle": "F.max_unpool2d(x, indices, kernel_size, stride, padding, 'NCHW', output_size)",
        "tinygrad": "x.max_unpool2d(indices, kernel_size, stride, 1, padding, output_size)",
        "torch": "F.max_unpool2d",
    },
)
