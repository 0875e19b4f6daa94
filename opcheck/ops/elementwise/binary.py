"""Makes the entry of an op of two broadcast operands, either of which may be a Python number."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from opcheck.core.dtypes import NUMBERS
from opcheck.core.expectation import Expectation
from opcheck.core.op import Binding
from opcheck.ops.broadcast import OPERANDS, RARE_VARIANTS, VARIANTS, broadcast_shape, unbroadcast
from opcheck.ops.declare import Array, Close, Op, Trait
from opcheck.ops.elementwise.unary import Formula, calls, gradient, real

Limit = Callable[[Array], Array] | None


def pairwise(name: str, sign: str = "", **own: str) -> dict[str, Binding]:
    """As `calls`. With a Python number it is the operator `sign`, and without one only JAX takes that."""
    bindings = calls(name, **own)
    for target in bindings.keys() - {"jax"}:
        function = str(bindings[target])
        call = function if "(" in function else f"{function}({'y' if function.startswith('x.') else 'x, y'})"
        if sign:
            bindings[target] = f"x {sign} y if has_number(x, y) else {call}"
        else:
            tensors = "x" if target == "tinygrad" else "x, y"
            bindings[target] = f"supported_if(not has_number({tensors}), 'it takes tensors') and {call}"
    return bindings


def gradients(
    slopes: tuple[Formula, Formula], size: Formula, upstream: Array, x: Any, y: Any
) -> dict[str, Close]:
    wide_x, wide_y = np.broadcast_arrays(real(x), real(y))
    extra = size(wide_x, wide_y)
    parts = {
        "x": (gradient(upstream, wide_x, lambda x: slopes[0](x, wide_y), extra), np.shape(x)),
        "y": (gradient(upstream, wide_y, lambda y: slopes[1](wide_x, y), extra), np.shape(y)),
    }
    return {
        name: replace(
            unbroadcast(each.value, each.scale, shape),
            leeway=unbroadcast(np.asarray(each.leeway), each.scale, shape).value,
        )
        for name, (each, shape) in parts.items()
    }


def binary(
    name: str,
    oracle: Callable[[Array, Array], Expectation],
    bindings: dict[str, Binding],
    slopes: tuple[Formula, Formula] | None = None,
    slope_size: Formula = lambda x, y: 0,
    within: tuple[Limit, Limit] = (None, None),
    **fields: Any,
) -> Op:
    """`slopes` are those in x and in y, and `within` keeps each operand where the op is defined."""
    usual: dict[str, Any] = {
        "inputs": tuple(replace(each, within=own) for each, own in zip(OPERANDS, within, strict=True)),
        "forward": lambda x, y: {"out": oracle(*np.broadcast_arrays(x, y))},
        "backward": partial(gradients, slopes, slope_size) if slopes else None,
        "traits": Trait.READS_VALUES | Trait.BINARY,
        "variants": VARIANTS,
        "rare_variants": RARE_VARIANTS,
        "output": lambda setup: (broadcast_shape(setup), setup.dtype),
        "dtypes": NUMBERS,
    }
    return Op(name, bindings=bindings, **usual | fields)
