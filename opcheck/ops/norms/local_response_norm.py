"""x / (k + alpha · the mean of x² over `size` neighbouring channels) ** beta."""

import numpy as np

from opcheck.ops.declare import Array, Close, Input, Op, change


def window_mean(terms: Array, before: int, after: int) -> Array:
    padded = np.pad(terms, [(0, 0), (before, after), *[(0, 0)] * (terms.ndim - 2)])
    return np.asarray(np.lib.stride_tricks.sliding_window_view(padded, before + 1 + after, 1).mean(-1))


def base_of(x: Array, size: int, alpha: float, k: float) -> Array:
    return k + alpha * window_mean(x * x, size // 2, (size - 1) // 2)


def forward(x: Array, size: int, alpha: float, beta: float, k: float) -> dict[str, Close]:
    base = base_of(x, size, alpha, k)
    value = x / base**beta
    # The error of a power grows with its logarithm.
    return {"out": Close(value, np.abs(value) * (1 + np.abs(np.log(base))))}


def backward(upstream: Array, x: Array, size: int, alpha: float, beta: float, k: float) -> dict[str, Close]:
    base = base_of(x, size, alpha, k)
    direct, growth = upstream / base**beta, 1 + np.abs(np.log(base))
    terms = 2 * alpha * beta * direct * x / base
    through, sizes = (
        window_mean(each, (size - 1) // 2, size // 2) for each in (terms, np.abs(terms) * growth)
    )
    return {"x": Close(direct - x * through, np.abs(direct) * growth + np.abs(x) * sizes)}


LOCAL_RESPONSE_NORM = Op(
    "local_response_norm",
    inputs=(Input("x"),),
    forward=forward,
    backward=backward,
    degree=2,
    shape=(2, 7, 3, 5),
    # The usual alpha of 1e-4 would hide the window.
    attributes={"size": 5, "alpha": 0.5, "beta": 0.75, "k": 2.0},
    variants={
        "even-size": change(attributes={"size": 2}),
        "size-past-channels": change(attributes={"size": 9, "beta": 0.5, "k": 1.0}),
    },
    rare_variants={"size-1": change(attributes={"size": 1})},
    arrange=lambda rows, width: (rows, 6, width),
    accepts=lambda setup: len(setup.shape) >= 3 and setup.shape[1] > 0,
    bindings={
        "paddle": """supported_if(all(x.shape[1:]), "only the batch may be empty")
            and F.local_response_norm(x, size, alpha, beta, k)""",
        "torch": "F.local_response_norm",
    },
)
