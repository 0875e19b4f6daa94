"""Convolutions and their transposes, channels first. Each is the other's gradient."""

# mypy: disable-error-code="import-not-found"
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.core.op import Change
from opcheck.ops.declare import (
    FLOATS,
    INT32,
    Array,
    Close,
    Exact,
    Input,
    Op,
    Setup,
    Shape,
    Trait,
    change,
    fills,
)
from opcheck.ops.layers.contraction import summed
from opcheck.ops.layers.window_variants import (
    BASIC,
    DILATED,
    NAMES,
    PLANE,
    arguments,
    as_planes,
    window_variants,
)
from opcheck.ops.layers.windows import Slide, Windows, slides

if TYPE_CHECKING:
    from jax import lax

    from opcheck.targets.jax import supported_if

CHANNELS, FILTERS = 4, 6
# The padding is wider than the kernel, so that some windows hold nothing else, and a transpose crops.
WAYS = {**DILATED, "overpadded": lambda size: Slide(2, 2, 3)}


@dataclass(frozen=True)
class Convolution:
    """The three products of its input, its weight and its output, each of which gives the one left out."""

    windows: Windows
    groups: int
    weight_shape: Shape

    def output(self, x: Array, weight: Array) -> Array:
        out = self._filters(weight) @ self._columns(x)
        return out.reshape(len(x), len(weight), *self.windows.counts)

    def input(self, out: Array, weight: Array) -> Array:
        columns = self._filters(weight).swapaxes(1, 2) @ self._rows(out)
        terms = columns.reshape(len(out), self.groups * weight.shape[1], *self.windows.table.T.shape)
        return self.windows.scatter(terms.swapaxes(2, 3))

    def weight(self, x: Array, out: Array) -> Array:
        return np.asarray(
            (self._rows(out) @ self._columns(x).swapaxes(2, 3)).sum(0).reshape(self.weight_shape)
        )

    def _filters(self, weight: Array) -> Array:
        return weight.reshape(self.groups, len(weight) // self.groups, -1)

    def _rows(self, out: Array) -> Array:
        return out.reshape(len(out), self.groups, out.shape[1] // self.groups, len(self.windows.table))

    def _columns(self, x: Array) -> Array:
        shape = (len(x), self.groups, math.prod(self.weight_shape[1:]), len(self.windows.table))
        return self.windows.gather(x).swapaxes(2, 3).reshape(shape)


def transposed_plane(plane: Shape, axes: Sequence[Slide], extra: Sequence[int]) -> Shape:
    return tuple(axis.extent(size) + more for size, axis, more in zip(plane, axes, extra, strict=True))


def convolution(
    x: Array,
    weight: Array,
    stride: Shape,
    padding: Shape,
    dilation: Shape,
    groups: int,
    output_padding: Shape = (),
) -> Convolution:
    """With an `output_padding` the op is a transpose, and `x` stands where this one's output does."""
    axes, plane = slides(weight.shape[2:], stride, padding, dilation), x.shape[2:]
    if not output_padding:
        return Convolution(Windows.sliding(plane, axes), groups, weight.shape)
    taps = [axis.taps(size) for axis, size in zip(axes, plane, strict=True)]
    return Convolution(Windows.of(transposed_plane(plane, axes, output_padding), taps), groups, weight.shape)


def product(multiply: Callable[[Array, Array], Array], left: Array, right: Array, terms: int) -> Close:
    return Close(multiply(left, right), multiply(np.abs(left), np.abs(right)), terms)


def forward(x: Array, weight: Array, bias: Array | None, **window: Any) -> dict[str, Close | Exact]:
    plan = convolution(x, weight, **window)
    out = product(plan.input if "output_padding" in window else plan.output, x, weight, 1)
    shift = 0 if bias is None else bias.reshape(-1, *[1] * (x.ndim - 2))
    terms = x.shape[1] // plan.groups * math.prod(weight.shape[2:])
    return {"out": summed(out.value + shift, out.scale + np.abs(shift), terms)}


def backward(upstream: Array, x: Array, weight: Array, bias: Array | None, **window: Any) -> dict[str, Close]:
    plan, is_transpose = convolution(x, weight, **window), "output_padding" in window
    large, small = (upstream, x) if is_transpose else (x, upstream)
    others, positions = (0, *range(2, x.ndim)), upstream.size // upstream.shape[1]
    return {
        "x": product(
            plan.output if is_transpose else plan.input, upstream, weight, weight.size // x.shape[1]
        ),
        "weight": product(plan.weight, large, small, small.size // small.shape[1]),
        "bias": Close(upstream.sum(others), np.abs(upstream).sum(others), positions),
    }


def filters(setup: Setup) -> int:
    return int(setup.hints.get("filters", FILTERS))


def axes_of(setup: Setup) -> list[Slide]:
    moves = [setup.attributes[name] for name in NAMES[1:]]
    return slides(setup.hints.get("kernel", [axis.kernel for axis in BASIC[-len(moves[0]) :]]), *moves)


def weight_shape(setup: Setup) -> Shape:
    channels = (setup.shape[1], filters(setup))
    whole, grouped = channels if "output_padding" in setup.attributes else channels[::-1]
    return (whole, grouped // setup.attributes["groups"], *(axis.kernel for axis in axes_of(setup)))


def output_shape(setup: Setup) -> Shape:
    axes, plane = axes_of(setup), setup.shape[2:]
    if extra := setup.attributes.get("output_padding"):
        return (setup.shape[0], filters(setup), *transposed_plane(plane, axes, extra))
    return (setup.shape[0], filters(setup), *map(Slide.count, axes, plane))


def accepts(rank: int, setup: Setup) -> bool:
    groups, extra = setup.attributes["groups"], setup.attributes.get("output_padding", ())
    return (
        len(setup.shape) == rank + 2
        and min(*setup.shape[1:], *output_shape(setup)[1:]) > 0
        and setup.shape[1] % groups == filters(setup) % groups == 0
        and all(more < stride for more, stride in zip(extra, setup.attributes["stride"], strict=False))
    )


def describe(axes: Sequence[Slide], **others: Shape) -> Change:
    """With no bias, which JAX lacks."""
    return change(
        attributes={**arguments(axes, NAMES[1:]), **others},
        hints={"kernel": tuple(axis.kernel for axis in axes)},
        absent=frozenset({"bias"}),
    )


def jax_convolution(
    x: Any, weight: Any, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int
) -> Any:
    supported_if(bias is None, "JAX's convolution takes no bias")
    sides = [(each, each) for each in padding]
    return lax.conv_general_dilated(x, weight, stride, sides, None, dilation, None, groups)


def jax_transpose(
    x: Any, weight: Any, bias: Any, stride: Any, padding: Any, output_padding: Any, groups: int, dilation: Any
) -> Any:
    supported_if(bias is None and groups == 1, "JAX's transposed convolution takes no bias and no groups")
    # Its padding is that of the convolution which computes the transpose.
    edges = [
        step * (size - 1) - each for step, size, each in zip(dilation, weight.shape[2:], padding, strict=True)
    ]
    sides = [(edge, edge + more) for edge, more in zip(edges, output_padding, strict=True)]
    plane = "DHW"[-len(stride) :]
    return lax.conv_transpose(
        x, weight, stride, sides, dilation, (f"NC{plane}", f"OI{plane}", f"NC{plane}"), True
    )


def conv(rank: int) -> Op:
    plane = PLANE[-rank:]
    quick, rare = window_variants(WAYS, plane, describe, ("padded", "strided-point"))
    depthwise = {"attributes": {"groups": CHANNELS}}
    return Op(
        f"conv{rank}d",
        # Whether padding times an infinite weight is NaN depends on the algorithm, so weights stay ordinary.
        inputs=(
            Input("x"),
            Input("weight", weight_shape, fill=fills.ordinary),
            Input("bias", lambda setup: (filters(setup),), fill=fills.ordinary, optional=True),
        ),
        forward=forward,
        backward=backward,
        traits=Trait.READS_VALUES | Trait.AUTOCASTS,
        degree=1,
        shape=(2, CHANNELS, *plane),
        attributes={**arguments(BASIC[-rank:], NAMES[1:]), "groups": 1},
        variants={
            **quick,
            "groups": change(attributes={"groups": 2}),
            "depthwise": change(**depthwise, hints={"filters": CHANNELS}),
        },
        rare_variants={
            **rare,
            "depthwise-doubling": change(**depthwise, hints={"filters": 2 * CHANNELS}),
            "one-filter": change(hints={"filters": 1}),
            "many-channels": change(shape=(1, 67, *plane), hints={"filters": 33}),
        },
        arrange=as_planes(rank),
        accepts=partial(accepts, rank),
        output=lambda setup: (output_shape(setup), setup.dtype),
        dtypes=(*FLOATS, INT32),
        bindings={
            "jax": jax_convolution,
            "paddle": f"F.conv{rank}d",
            "tinygrad": "x.conv2d(weight, bias, groups, stride, dilation, padding)",
            "torch": f"F.conv{rank}d",
        },
    )


def conv_transpose(rank: int) -> Op:
    plain = conv(rank)
    names = ("stride", "padding", "output_padding", "groups", "dilation")
    order = "groups, dilation" if rank != 2 else "dilation, groups"
    attributes = {**plain.attributes, "output_padding": (0,) * rank}
    longer = describe(
        [Slide(2, 2), Slide(3, 2, 1), Slide(2, 3, 1, 2)][-rank:], output_padding=(1, 0, 2)[-rank:]
    )
    return replace(
        plain,
        name=f"conv_transpose{rank}d",
        shape=(2, CHANNELS, *(4, 4, 5)[-rank:]),
        attributes={name: attributes[name] for name in names},
        variants={**plain.variants, "output-padding": longer},
        dtypes=FLOATS,
        bindings={
            "jax": jax_transpose,
            "paddle": f"F.conv{rank}d_transpose(x, weight, bias, stride, padding, output_padding, {order})",
            "tinygrad": "x.conv_transpose2d(weight, bias, groups, stride, dilation, padding, output_padding)",
            "torch": f"F.conv_transpose{rank}d",
        },
    )


CONVOLUTIONS = (conv(1), conv(2), conv(3), conv_transpose(1), conv_transpose(2))
