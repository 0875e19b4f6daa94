"""Special functions."""

import math
from importlib import import_module

import numpy as np

from opcheck.core.op import Binding
from opcheck.ops.declare import FLOATS, Array, Input, fills
from opcheck.ops.elementwise.unary import POSITIVE, Curve, Formula, calls, one, one_but_near_zero, unary


def scipy(name: str) -> Formula:
    """SciPy is slow to import, and most processes that list the ops never ask an oracle."""
    return lambda *arguments: getattr(import_module("scipy.special"), name)(*arguments)


def special(name: str, jax: str = "", **own: Binding) -> dict[str, Binding]:
    return calls(name, jax=f"jax.scipy.special.{jax or name}", **{"tinygrad": "", **own})


def bell(x: Array) -> Array:
    return np.asarray(np.exp(-x * x) * (2 / math.sqrt(math.pi)))


def lgamma(x: Array) -> Array:
    return np.where(np.isinf(x), np.inf, scipy("gammaln")(x))


ERF = unary("erf", Curve(scipy("erf"), bell, one_but_near_zero, one), special("erf", tinygrad="x.erf"))
ERFC = unary("erfc", Curve(scipy("erfc"), lambda x: -bell(x)), special("erfc", paddle=""))
ERFINV = unary(
    "erfinv",
    Curve(scipy("erfinv"), lambda x: 1 / bell(scipy("erfinv")(x)), one_but_near_zero),
    special("erfinv"),
    inputs=(Input("x", within=lambda x: np.clip(x, -1, 1)),),
    dtypes=FLOATS,
    values=fills.between(-0.95, 0.95),
)
# It crosses zero, where a series is only as good as its largest term.
LGAMMA = unary(
    "lgamma", Curve(lgamma, scipy("digamma"), one, one), special("lgamma", "gammaln"), values=POSITIVE
)
I0 = unary("i0", Curve(scipy("i0"), scipy("i1"), slope_size=scipy("i0")), special("i0"))
