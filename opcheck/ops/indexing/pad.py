"""`pad` holds what is added before and after the last axis, then the axis before it, and so on.

A negative number takes elements away, before any are added.
"""

# mypy: disable-error-code="import-not-found"
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from opcheck.core.op import Change
from opcheck.ops.declare import Array, Input, Setup, Shape, change
from opcheck.ops.indexing.moving import X, mover

if TYPE_CHECKING:
    import jax.numpy as jnp
    import paddle.nn.functional as F
    from jax import lax

    from opcheck.targets.jax import supported_if

NUMPY_MODES: dict[str, Any] = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}
IMAGES = (2, 2, 4, 5)


def by_axis(pad: Sequence[int], rank: int) -> list[tuple[int, int]]:
    return [(0, 0)] * (rank - len(pad) // 2) + list(zip(pad[-2::-2], pad[::-2], strict=True))


def padded(x: Array, value: float, pad: Sequence[int], mode: str) -> Array:
    pairs = np.array(by_axis(pad, x.ndim))
    cuts, widths = np.maximum(-pairs, 0), np.maximum(pairs, 0)
    x = x[tuple(slice(first, size - last) for (first, last), size in zip(cuts, x.shape, strict=True))]
    if mode == "constant":
        return np.pad(x, widths, constant_values=value)
    return np.asarray(np.pad(x, widths, NUMPY_MODES[mode]))


def is_valid(setup: Setup) -> bool:
    """Modes that copy elements take a batch of channels, and copy each element at most once to a side."""
    pad, mode, rank = setup.attributes["pad"], setup.attributes["mode"], len(setup.shape)
    if len(pad) > 2 * rank:
        return False
    pairs = by_axis(pad, rank)
    left = [
        size + min(first, 0) + min(last, 0) for (first, last), size in zip(pairs, setup.shape, strict=True)
    ]
    if mode == "constant":
        return bool(min(left) >= (min(pad) < 0))
    needed = [{"reflect": max(pair) + 1, "circular": max(pair)}.get(mode, 1) for pair in pairs]
    return rank == len(pad) // 2 + 2 and all(
        size >= max(least, 1) for size, least in zip(left, needed, strict=True)
    )


def as_a_float_holds_it(value: Array) -> Array:
    """Frameworks declare the value as a float."""
    return np.minimum(value, 2**53 - 1) if value.dtype == np.int64 else value


def copying(mode: str, pad: Shape, shape: Shape) -> Change:
    return change(shape=shape, attributes={"pad": pad, "mode": mode}, scalars={"value": 0})


def jax_pad(x: Any, value: float, pad: list[int], mode: str) -> Any:
    pairs = [(0, 0)] * (x.ndim - len(pad) // 2) + list(zip(pad[-2::-2], pad[::-2], strict=True))
    if mode == "constant":
        return lax.pad(x, jnp.array(value, x.dtype), [(*pair, 0) for pair in pairs])
    supported_if(min(pad) >= 0, "only a constant padding may be negative")
    return jnp.pad(x, pairs, {"replicate": "edge", "circular": "wrap"}.get(mode, mode))


def paddle_pad(x: Any, value: float, pad: list[int], mode: str) -> Any:
    supported_if(min(pad) >= 0, "a padding is not negative")
    if len(pad) == 2 * (x.ndim - 2) and x.ndim <= 5:
        return F.pad(x, pad, mode, value, "NC" + ("L" if x.ndim == 3 else "DHW"[5 - x.ndim :]))
    # A padding of every axis starts with the first.
    pairs = [(0, 0)] * (x.ndim - len(pad) // 2) + list(zip(pad[-2::-2], pad[::-2], strict=True))
    return F.pad(x, [side for pair in pairs for side in pair], mode, value)


PAD = mover(
    "pad",
    padded,
    (X, Input("value", scalar=True, within=as_a_float_holds_it)),
    is_valid,
    attributes={"pad": (2, 3, 1, 0), "mode": "constant"},
    variants={
        "zeros": change(scalars={"value": 0}),
        "images": change(shape=IMAGES),
        "negative": change(attributes={"pad": (-2, 3, 1, -1)}),
        **{mode: copying(mode, (4, 1, 0, 2), IMAGES) for mode in NUMPY_MODES},
        **{f"{mode}-negative": copying(mode, (-1, 2), (2, 3, 7)) for mode in NUMPY_MODES},
    },
    rare_variants={
        "nothing": change(attributes={"pad": (0, 0)}),
        "last-axis": change(attributes={"pad": (0, 5)}),
        "circular-whole-turn": copying("circular", (5, 5), (2, 3, 5)),
        **{f"{mode}-1d": copying(mode, (3, 2), (2, 3, 7)) for mode in NUMPY_MODES},
        **{f"{mode}-3d": copying(mode, (1, 2, 0, 1, 2, 1), (1, 2, 3, 4, 5)) for mode in NUMPY_MODES},
    },
    bindings={
        "jax": jax_pad,
        "paddle": paddle_pad,
        # Until November 2024 this order was that of pad2d, which had no modes.
        "tinygrad": "x.pad(tuple(pad), mode, value) if 'mode' in inspect.signature(x.pad).parameters"
        " else supported_if(mode == 'constant', 'it pads with a constant') and x.pad2d(pad, value)",
        "torch": "F.pad(x, pad, mode, value)",
    },
)
