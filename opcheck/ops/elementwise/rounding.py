"""Signs and roundings, which are exact."""

import numpy as np

from opcheck.core.dtypes import NUMBERS
from opcheck.ops.declare import COMPLEX64, FLOATS, Array, Exact, Op, change, fills
from opcheck.ops.elementwise.unary import Curve, Formula, Pieces, calls, nothing, unary


def halves(blank: fills.Blank) -> Array:
    """Halfway between two integers, and a step of the type to either side."""
    middles = np.floor(blank.bell() * 4) + 0.5
    return np.asarray(
        middles + blank.dtype.ulp(middles * (1 - 2.0**-40)) * np.resize([0, 1, -1], blank.count)
    )


def past_int32(blank: fills.Blank) -> Array:
    """A kernel that rounds through an integer loses these."""
    return blank.bell() * min(2.0**34, blank.stored.largest / 4)


def rounding(name: str, value: Formula, **own: str) -> Op:
    return unary(
        name,
        Pieces(lambda x: x if x.dtype.kind == "i" else value(x), nothing),
        calls(name, **own),
        variants={"halves": change(values=halves), "past-int32": change(values=past_int32)},
    )


def sign(x: Array) -> dict[str, Exact]:
    # Of a NaN it is NaN or 0, and of −0 either zero.
    return {"out": Exact(np.asarray(np.sign(x)), also=np.where(x == 0, x, np.nan_to_num(np.sign(x))))}


NEG = unary(
    "neg",
    Curve(np.negative, lambda x: -1),
    calls("neg", jax="jnp.negative"),
    forward=lambda x: {"out": Exact(np.asarray(-x))},
    dtypes=(*NUMBERS, COMPLEX64),
)
ABS = unary("abs", Pieces(np.abs, np.sign), dtypes=NUMBERS)
SIGN = unary("sign", Curve(np.sign, nothing), forward=sign, dtypes=NUMBERS)
SQUARE = unary("square", Pieces(np.square, lambda x: 2 * x), dtypes=NUMBERS, degree=2)
FLOOR = rounding("floor", np.floor)
CEIL = rounding("ceil", np.ceil)
ROUND = rounding("round", np.rint)
TRUNC = rounding("trunc", np.trunc)
FRAC = unary(
    "frac",
    Pieces(lambda x: x - np.trunc(x), lambda x: 1),
    calls("frac", jax="", tinygrad=""),
    dtypes=FLOATS,
)
NAN_TO_NUM = unary(
    "nan_to_num",
    Pieces(
        lambda x, nan, posinf, neginf: np.nan_to_num(x, nan=nan, posinf=posinf, neginf=neginf),
        lambda x, **replacements: np.isfinite(x) * 1.0,
    ),
    calls(
        "nan_to_num",
        jax="jnp.nan_to_num(x, nan=nan, posinf=posinf, neginf=neginf)",
        paddle="supported_if(x.element_size() > 2, 'it takes no 16-bit type') "
        "and paddle.nan_to_num(x, nan, posinf, neginf)",
        tinygrad="",
    ),
    attributes={"nan": 0.5, "posinf": 100.0, "neginf": -3.0},
    dtypes=FLOATS,
)
