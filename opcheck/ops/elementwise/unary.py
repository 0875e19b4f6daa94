"""Makes the entry of an op of one input from its formula and its slope."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from opcheck.core.op import Binding
from opcheck.ops.declare import COMPLEX64, F32, FLOATS, INT32, Array, Close, Exact, Input, Op, Trait, fills

Formula = Callable[..., Any]
WITH_INT32 = (*FLOATS, INT32)
WITH_COMPLEX = (*WITH_INT32, COMPLEX64)
POSITIVE = fills.between(0.125, 8)
STEP = 2.0**-20
# A slope that float32 has flushed to zero is still multiplied by the upstream gradient.
FLUSHED = 2.0**-100


def calls(name: str, **own: Binding) -> dict[str, Binding]:
    """Each framework's function of that name, unless it has its `own`, or "" for none."""
    usual: dict[str, Any] = {
        "jax": f"jnp.{name}",
        "paddle": f"paddle.{name}",
        "tinygrad": f"x.{name}",
        "torch": f"torch.{name}",
    }
    return {target: binding for target, binding in {**usual, **own}.items() if binding}


def either_zero(value: Array) -> Exact:
    """Exact but for the sign of a zero, which only IEEE arithmetic prescribes."""
    value = np.asarray(value)
    return Exact(value, also=np.where(value == 0, -value, value) if value.dtype.kind == "f" else None)


def real(x: Any) -> Array:
    """Integers and Python numbers as floats."""
    return np.asarray(x, np.result_type(x, 1.0))


def finite(terms: Array) -> Array:
    return np.asarray(np.nan_to_num(np.abs(terms), posinf=0))


def gradient(upstream: Array, x: Array, slope: Callable[[Array], Array], size: Array | float = 0) -> Close:
    """At a kink it may follow any slope between those on either side."""
    if np.iscomplexobj(x):
        below = above = np.conj(slope(x))
    else:
        below, above = (slope(np.nextafter(x, side)) for side in (-np.inf, np.inf))
    here = np.abs(slope(x))
    # One near the end of float32's range may overflow before it is multiplied.
    middle = np.where(here < F32.largest / 2**8, below / 2 + above / 2, np.inf)
    # How far a rounding of x moves the slope, on the side that has no kink.
    moved = np.minimum(*(finite(np.abs(slope(x * (1 + step))) - here) for step in (-STEP, STEP)))
    scale = np.abs(upstream) * (np.abs(middle) + moved / STEP + size + FLUSHED)
    return Close(np.asarray(upstream * middle), scale, leeway=np.abs(upstream) * finite(above - below) / 2)


def nothing(x: Array, **attributes: Any) -> float:
    return 0


def one(x: Array, **attributes: Any) -> float:
    return 1


def one_but_near_zero(x: Array, **attributes: Any) -> Array:
    """A formula may subtract 1, as long as it keeps some digits of a small result."""
    return np.asarray(np.minimum(np.abs(x) * 2**12, 1))


@dataclass(frozen=True)
class Curve:
    """S is the value, plus what a rounding of x does to it up to |x| = `reach`, plus the `size` of other
    terms that usual formulas hold. `slope_size` is that for the slope.
    """

    value: Formula
    slope: Formula
    size: Formula = nothing
    slope_size: Formula = nothing
    reach: float = np.inf

    def forward(self, x: Array, **attributes: Any) -> dict[str, Close | Exact]:
        x = real(x)
        value = np.asarray(self.value(x, **attributes))
        moved = finite(np.minimum(np.abs(x), self.reach) * self.slope(x, **attributes))
        scale = np.abs(value) + moved + self.size(x, **attributes)
        return {"out": Close(value, scale, also=self._also(x, value, attributes))}

    def _also(self, x: Array, value: Array, attributes: dict[str, Any]) -> Array:
        """The limit, where the formula holds ∞ · 0 or ∞ / ∞; and the value at 0, for a flushed subnormal."""
        is_limit, is_flushed = np.isinf(x) & np.isnan(value), np.abs(x) < F32.smallest_normal
        if not (is_limit | is_flushed).any():
            return value
        return np.asarray(self.value(np.where(is_limit, np.nan_to_num(x), x * ~is_flushed), **attributes))

    def backward(self, upstream: Array, x: Array, **attributes: Any) -> dict[str, Close]:
        def slope(x: Array) -> Array:
            return np.where(np.isnan(self.value(x, **attributes)), np.nan, self.slope(x, **attributes))

        return {"x": gradient(upstream, x, slope, self.slope_size(x, **attributes))}


class Pieces(Curve):
    """One that picks or rounds, and so is exact, and keeps integers."""

    def forward(self, x: Array, **attributes: Any) -> dict[str, Close | Exact]:
        return {"out": either_zero(self.value(x, **attributes))}


def unary(name: str, curve: Curve, bindings: dict[str, Binding] | None = None, **fields: Any) -> Op:
    usual: dict[str, Any] = {
        "inputs": (Input("x"),),
        "forward": curve.forward,
        "backward": curve.backward,
        "traits": Trait.READS_VALUES | Trait.UNARY,
        "dtypes": WITH_INT32,
    }
    return Op(name, bindings=bindings or calls(name), **usual | fields)
