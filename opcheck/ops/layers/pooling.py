"""Average and max pools over sliding windows, channels first."""

# mypy: disable-error-code="import-not-found"
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from opcheck.core.op import Change
from opcheck.ops.declare import (
    FLOATS,
    INT8,
    INT32,
    UINT8,
    Array,
    Close,
    Exact,
    Input,
    OneOf,
    Op,
    Setup,
    Shape,
    change,
)
from opcheck.ops.layers.maxima import INDICES, maxima, maxima_gradient, with_indices
from opcheck.ops.layers.window_variants import (
    BASIC,
    DILATED,
    NAMES,
    PLANE,
    WAYS,
    arguments,
    as_planes,
    window_variants,
    with_arguments,
)
from opcheck.ops.layers.windows import Slide, Windows, across, slides

if TYPE_CHECKING:
    import jax.numpy as jnp
    from jax import lax

    from opcheck.targets.jax import supported_if

COMMON = ("tiled",)
# On `PLANE`, ceil mode adds a window that hangs over the end of each axis, and over its padding.
OVERHANGING = (Slide(3, 2, 1), Slide(4, 3, 1), Slide(3, 2, 1))
# Here the added window would start past the input, so there is none.
PAST_THE_END = (Slide(2, 4, 1), Slide(2, 2, 1), Slide(3, 3, 1))
PADDLES_CEIL_MODE = """supported_if(
    not ceil_mode or all(
        math.ceil((size + 2 * side - kernel) / step) * step < size + side
        for size, kernel, step, side in zip(x.shape[2:], kernel_size, stride, padding)
    ),
    "its ceil mode only rounds the count up, and keeps a window that starts past the input",
)"""


def axes_of(window: Any) -> list[Slide]:
    return slides(*(window[name] for name in NAMES if name in window))


def windows_of(x: Array, ceil_mode: bool, **window: Any) -> Windows:
    return Windows.sliding(x.shape[2:], axes_of(window), ceil_mode)


def averaging(x: Array, count_include_pad: bool, **window: Any) -> tuple[Windows, Array]:
    """The windows, and the weight of a tap in each. What hangs over the padding is never counted."""
    windows, counted = windows_of(x, **window), []
    for axis, size, count in zip(axes_of(window), windows.plane, windows.counts, strict=True):
        taps, margin = axis.taps(count), axis.padding * count_include_pad
        counted.append(((taps >= -margin) & (taps < size + margin)).sum(1, keepdims=True))
    return windows, 1 / across(counted) * windows.inside


def average(x: Array, **window: Any) -> dict[str, Close]:
    windows, weights = averaging(x, **window)
    return {"out": windows.weigh(x, weights, weights)}


def average_backward(upstream: Array, x: Array, **window: Any) -> dict[str, Close]:
    windows, weights = averaging(x, **window)
    return {"x": windows.spread(upstream, weights, weights)}


def largest(x: Array, return_indices: bool, **window: Any) -> dict[str, Exact | OneOf]:
    return maxima(windows_of(x, **window), x, return_indices)


def largest_backward(upstream: Array, x: Array, **window: Any) -> dict[str, OneOf]:
    return {"x": maxima_gradient(windows_of(x, **window), upstream, x)}


def accepts(rank: int, setup: Setup) -> bool:
    """Every window must hold some of the input."""
    pairs = zip(axes_of(setup.attributes), setup.shape[2:], strict=True)
    return (
        len(setup.shape) == rank + 2
        and setup.shape[1] > 0
        and all(axis.span <= size and 2 * axis.padding <= axis.kernel for axis, size in pairs)
    )


def output_shape(setup: Setup) -> Shape:
    pairs = zip(axes_of(setup.attributes), setup.shape[2:], strict=True)
    return (*setup.shape[:2], *(axis.count(size, setup.attributes["ceil_mode"]) for axis, size in pairs))


def pool(
    name: str, rank: int, names: Sequence[str], flag: dict[str, bool], own: dict[str, Change], **fields: Any
) -> Op:
    plane = PLANE[-rank:]
    quick, rare = window_variants(
        DILATED if "dilation" in names else WAYS, plane, with_arguments(names), COMMON
    )
    ceiled = with_arguments(names, ceil_mode=True)
    return Op(
        f"{name}{rank}d",
        inputs=(Input("x"),),
        shape=(2, 3, *plane),
        attributes={**arguments(BASIC[-rank:], names), "ceil_mode": False, **flag},
        variants={
            **quick,
            "ceil-mode": ceiled(OVERHANGING[-rank:]),
            "ceil-mode-past-the-end": ceiled(PAST_THE_END[-rank:]),
            **own,
        },
        rare_variants=rare,
        arrange=as_planes(rank),
        accepts=partial(accepts, rank),
        output=lambda setup: (output_shape(setup), setup.dtype),
        **fields,
    )


def avg_pool(rank: int) -> Op:
    flags = "not count_include_pad, ceil_mode" if rank == 1 else "ceil_mode, not count_include_pad"
    uncounted = with_arguments(NAMES[:3], ceil_mode=True, count_include_pad=False)
    return pool(
        "avg_pool",
        rank,
        NAMES[:3],
        {"count_include_pad": True},
        {
            "padding-not-counted": change(attributes={"count_include_pad": False}),
            "ceil-mode-padding-not-counted": uncounted(OVERHANGING[-rank:]),
        },
        forward=average,
        backward=average_backward,
        degree=1,
        bindings={
            "paddle": f"{PADDLES_CEIL_MODE} and F.avg_pool{rank}d(x, kernel_size, stride, padding, {flags})",
            "tinygrad": tinygrad_avg_pool,
            "torch": f"F.avg_pool{rank}d",
        },
    )


def tinygrad_avg_pool(
    x: Any, kernel_size: Any, stride: Any, padding: Any, ceil_mode: bool, count_include_pad: bool
) -> Any:
    # Older commits lack these arguments, so only those that matter are passed.
    options: dict[str, Any] = {"padding": tuple(padding)} if any(padding) else {}
    options |= {"ceil_mode": True} if ceil_mode else {}
    options |= {} if count_include_pad else {"count_include_pad": False}
    return x.avg_pool2d(tuple(kernel_size), tuple(stride), **options)


def tinygrad_max_pool(
    x: Any, kernel_size: Any, stride: Any, padding: Any, dilation: Any, ceil_mode: bool, return_indices: bool
) -> Any:
    asked = {
        "padding": any(padding) and tuple(padding),
        "ceil_mode": ceil_mode,
        "return_indices": return_indices,
    }
    options = {name: value for name, value in asked.items() if value}
    result = x.max_pool2d(tuple(kernel_size), tuple(stride), tuple(dilation), **options)
    return result if return_indices else [result]


def jax_max_pool(
    x: Any, kernel_size: Any, stride: Any, padding: Any, dilation: Any, ceil_mode: bool, return_indices: bool
) -> Any:
    supported_if(not (ceil_mode or return_indices), "JAX's windows have no ceil mode and no indices")
    least = x.dtype.type(jnp.iinfo(x.dtype).min if x.dtype.kind in "iu" else -jnp.inf)
    sides = [(each, each) for each in (0, 0, *padding)]
    return [
        lax.reduce_window(
            x, least, lax.max, (1, 1, *kernel_size), (1, 1, *stride), sides, None, (1, 1, *dilation)
        )
    ]


def max_pool(rank: int) -> Op:
    window = "x, kernel_size, stride, padding"
    paddle = with_indices(f"F.max_pool{rank}d({window}, return_indices, ceil_mode)")
    limits = f"supported_if(max(dilation) == 1, 'its pools have no dilation') and {PADDLES_CEIL_MODE}"
    return pool(
        "max_pool",
        rank,
        NAMES,
        {"return_indices": False},
        INDICES,
        forward=largest,
        backward=largest_backward,
        dtypes=(*FLOATS, INT8, UINT8, INT32) if rank > 1 else FLOATS,
        outputs=("out", "indices"),
        bindings={
            "jax": jax_max_pool,
            "paddle": f"{limits} and ({paddle})",
            "tinygrad": tinygrad_max_pool,
            "torch": with_indices(f"F.max_pool{rank}d({window}, dilation, ceil_mode, return_indices)"),
        },
    )


POOLS = tuple(make(rank) for make in (avg_pool, max_pool) for rank in (1, 2, 3))
