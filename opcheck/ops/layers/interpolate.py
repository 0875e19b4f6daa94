"""`interpolate` to a given size, over the axes after the first two."""

# mypy: disable-error-code="import-not-found"
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.core.op import Change
from opcheck.ops.declare import FLOATS, UINT8, Array, Close, Exact, Input, Integers, Op, Setup, Shape, change
from opcheck.ops.layers.window_variants import as_planes
from opcheck.ops.layers.windows import Windows, across

if TYPE_CHECKING:
    import jax
    import paddle.nn.functional as F

    from opcheck.targets.jax import supported_if

# Where in an output element a nearest mode looks, in halves.
NEAREST = {"nearest": 0, "nearest-exact": 1}
LINEAR = ("linear", "bilinear", "trilinear")


def nearest(plane: Shape, size: Shape, mode: str) -> Windows:
    pairs = zip(plane, size, strict=True)
    return Windows.of(
        plane, [(2 * np.arange(new)[:, None] + NEAREST[mode]) * old // (2 * new) for old, new in pairs]
    )


def linear(plane: Shape, size: Shape, align_corners: bool) -> tuple[Windows, Array, Array]:
    """The windows, their weights, and the sizes of those. A weight is the fraction of a coordinate, so it has
    that coordinate's error, and a third tap is there for one that is rounded across a whole number.
    """
    places = []
    for old, new in zip(plane, size, strict=True):
        at = np.arange(new)[:, None]
        place = at * (old - 1) / max(new - 1, 1) if align_corners else (at + 0.5) * old / new - 0.5
        places.append(np.clip(place, 0, old - 1))
    taps = [np.rint(place).astype(np.int64) + np.arange(-1, 2) for place in places]
    weights = across(
        [np.maximum(1 - np.abs(each - place), 0) for each, place in zip(taps, places, strict=True)]
    )
    return Windows.of(plane, taps), weights, weights + (1 + across(places, np.add)) / 8


def forward(x: Array, size: Shape, mode: str, align_corners: bool) -> dict[str, Close | Exact | Integers]:
    if mode in NEAREST:
        windows = nearest(x.shape[2:], size, mode)
        return {"out": Exact(windows.shaped(windows.gather(x)[..., 0]))}
    windows, weights, sizes = linear(x.shape[2:], size, align_corners)
    out = windows.weigh(x, weights, sizes)
    if x.dtype.kind == "i":
        # Kernels round after each axis, or truncate.
        return {"out": Integers(np.rint(out.value), (UINT8,), 1)}
    # Beside an infinity, a + (b − a)·t and a weight of 0 each give NaN. Only a NaN that counts must show.
    taps = windows.gather(x)
    is_free = ~np.isfinite(taps).all(-1) & ~(np.isnan(taps) & (weights > 2**-10)).any(-1)
    return {"out": replace(out, leeway=np.where(windows.shaped(np.asarray(is_free)), np.inf, 0))}


def backward(upstream: Array, x: Array, size: Shape, mode: str, align_corners: bool) -> dict[str, Close]:
    if mode in NEAREST:
        return {"x": nearest(x.shape[2:], size, mode).spread(upstream, np.ones(1), np.ones(1))}
    windows, weights, sizes = linear(x.shape[2:], size, align_corners)
    return {"x": windows.spread(upstream, weights, sizes)}


def is_on_an_edge(old: int, new: int, mode: str) -> bool:
    """Whether an output looks just between two inputs, where the rounding of the scale picks one."""
    scale = Fraction(old, new)
    places = ((at + Fraction(NEAREST[mode], 2)) * scale for at in range(new))
    return scale.denominator.bit_count() > 1 and any(place and place.denominator == 1 for place in places)


def accepts(setup: Setup) -> bool:
    size, mode = setup.attributes["size"], setup.attributes["mode"]
    if len(setup.shape) != len(size) + 2 or 0 in setup.shape[1:]:
        return False
    if mode not in NEAREST:
        return bool(mode == LINEAR[len(size) - 1]) and (len(size) == 2 or not setup.dtype.is_integer)
    pairs = zip(setup.shape[2:], size, strict=True)
    return not (setup.attributes["align_corners"] or any(is_on_an_edge(*pair, mode) for pair in pairs))


def to(size: Shape, mode: str = "bilinear", align_corners: bool = False, **fields: Any) -> Change:
    return change(attributes={"size": size, "mode": mode, "align_corners": align_corners}, **fields)


def jax_resize(x: Any, size: Any, mode: str, align_corners: bool) -> Any:
    supported_if(mode != "nearest" and not align_corners, "JAX samples at the centres of elements")
    supported_if(mode == "nearest-exact" or x.dtype.kind != "u", "JAX interpolates in floats")
    return jax.image.resize(x, (*x.shape[:2], *size), mode.removesuffix("-exact"), False)


def paddle_interpolate(x: Any, size: Any, mode: str, align_corners: bool) -> Any:
    supported_if(mode != "nearest-exact", "Paddle has no such mode")
    return F.interpolate(x, size, None, mode, align_corners, 0, ("NCW", "NCHW", "NCDHW")[len(size) - 1])


LINE, VOLUME = (2, 3, 7), (2, 2, 3, 5, 7)
INTERPOLATE = Op(
    "interpolate",
    inputs=(Input("x"),),
    forward=forward,
    backward=backward,
    degree=1,
    shape=(2, 3, 5, 7),
    # Up on one axis and down on the other, and by no whole factor.
    attributes={"size": (11, 4), "mode": "bilinear", "align_corners": False},
    main_variants={"nearest": to((11, 4), "nearest")},
    variants={
        "aligned-corners": to((11, 4), align_corners=True),
        "doubled": to((10, 14)),
        "one-axis-kept": to((5, 3)),
        "to-one-element": to((1, 1)),
        "aligned-corners-to-one-row": to((1, 9), align_corners=True),
        "from-one-row": to((3, 9), shape=(2, 3, 1, 7)),
        "linear": to((12,), "linear", shape=LINE),
        "linear-aligned-corners": to((3,), "linear", True, shape=LINE),
        "trilinear": to((4, 3, 9), "trilinear", shape=VOLUME),
        "nearest-doubled": to((10, 14), "nearest"),
        "nearest-exact": to((11, 4), "nearest-exact"),
    },
    rare_variants={
        "same-size": to((5, 7)),
        "trilinear-aligned-corners": to((4, 3, 9), "trilinear", True, shape=VOLUME),
        "nearest-in-a-volume": to((4, 3, 9), "nearest", shape=VOLUME),
        "nearest-exact-on-a-line": to((16,), "nearest-exact", shape=LINE),
    },
    arrange=as_planes(2),
    accepts=accepts,
    output=lambda setup: ((*setup.shape[:2], *setup.attributes["size"]), setup.dtype),
    dtypes=(*FLOATS, UINT8),
    bindings={
        "jax": jax_resize,
        "paddle": paddle_interpolate,
        "tinygrad": "x.interpolate(tuple(size), 'linear' if 'linear' in mode else mode, align_corners)",
        "torch": "F.interpolate(x, size, None, mode, align_corners or None)",
    },
)
