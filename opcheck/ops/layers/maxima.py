"""The largest element of each window, where any of several equal ones may be the one chosen."""

import numpy as np

from opcheck.ops.declare import INT32, INT64, Array, Close, Exact, Integers, OneOf, change, fills
from opcheck.ops.layers.windows import Windows

INDICES = {
    "indices": change(attributes={"return_indices": True}),
    "indices-of-ties": change(attributes={"return_indices": True}, values=fills.few_values),
}


def with_indices(call: str) -> str:
    """A binding for a call that returns one tensor, or with `return_indices` two."""
    return f"{call} if return_indices else [{call}]"


def _largest(windows: Windows, x: Array) -> tuple[Array, Array]:
    """Each window's maximum, and the taps that hold it. NaN is larger than any number."""
    taps = windows.gather(x, -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min)
    top = taps.max(-1)
    return top, ((taps == top[..., None]) | np.isnan(taps)) & windows.inside


def maxima(windows: Windows, x: Array, return_indices: bool) -> dict[str, Exact | OneOf]:
    top, tied = _largest(windows, x)
    value = windows.shaped(top)
    # The two zeros are equal, so either may win.
    out = Exact(value, also=np.where(value == 0, -value, value))
    if not return_indices:
        return {"out": out}
    first = windows.table[np.arange(len(windows.table)), tied.argmax(-1)]

    def nearest(got: Array) -> Integers:
        chosen = windows.flat(got)
        is_right = (tied & (windows.table == chosen[..., None])).any(-1)
        return Integers(windows.shaped(np.where(is_right, chosen, first)), (INT32, INT64))

    example = Integers(windows.shaped(first), (INT32, INT64))
    return {"out": out, "indices": OneOf(example, nearest, "An index must be that of a window's maximum")}


def maxima_gradient(windows: Windows, upstream: Array, x: Array) -> OneOf:
    """Equal maxima may share a window's gradient in any way. So each element is held between the least and
    the most that it could get, and each plane to its total.
    """
    _, tied = _largest(windows, x)
    offered = tied * windows.flat(upstream)[..., None]
    first = windows.scatter(offered * (tied.cumsum(-1) == 1))
    scale = windows.scatter(np.abs(offered))

    def nearest(got: Array) -> Close:
        is_shared = tied.sum(-1, keepdims=True) > 1
        low, high = (
            windows.scatter(np.where(is_shared, side(offered, 0), offered))
            for side in (np.minimum, np.maximum)
        )
        held, plane = np.clip(np.nan_to_num(got), low, high), tuple(range(-len(windows.plane), 0))
        # In proportion to size, as rounding errors are, unless every share is 0.
        shares = (high > low) * (np.abs(held) + scale * 2.0**-60)
        missing = (first - held).sum(plane, keepdims=True) / shares.sum(plane, keepdims=True)
        return Close(held + np.where(shares > 0, shares * missing, 0), scale)

    return OneOf(Close(first, scale), nearest, "A window's gradient must be shared among its maxima")
