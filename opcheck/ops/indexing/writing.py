"""Ops that write `src` into some places of a copy of `x`, or combine it with what is there.

An op is described by `pair`. That gets the op's arguments, with the positions of their elements in place of
`x` and `src`, and returns those that are written and those that are read for them, which broadcast.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from opcheck.ops.declare import Array, Close, Exact, Input, OneOf, Op, Setup
from opcheck.ops.indexing.combining import Combination
from opcheck.ops.indexing.indices import Repeats
from opcheck.ops.indexing.moving import MOVABLE, REDUNDANT, positions, summed_at

Reduction = Callable[[Mapping[str, Any]], str | None]
"""From the attributes: one of a Combination's, or None to overwrite."""


def writer(
    name: str,
    pair: Callable[..., tuple[Array, Array]],
    inputs: tuple[Input, ...],
    accepts: Callable[[Setup], bool],
    reduction: Reduction = lambda attributes: None,
    **fields: Any,
) -> Op:
    """`x` is the first input, and the last is written into it."""
    source = inputs[-1].name

    def paired(arguments: dict[str, Any]) -> tuple[Array, Array, Array, Array]:
        x, src = arguments["x"], np.asarray(arguments[source])
        numbered = arguments | {"x": positions(x.shape), source: positions(src.shape)}
        places, origins = (each.ravel() for each in np.broadcast_arrays(*pair(**numbered)))
        return x, places, origins, src.ravel()[origins]

    def forward(**arguments: Any) -> dict[str, Close | Exact | OneOf]:
        x, places, _, values = paired(arguments)
        if reduce := reduction(arguments):
            return {
                "out": Combination(x, places, values, reduce, arguments.get("include_self", True)).result()
            }
        # Of two writes to one place, either may be the last.
        last, first = _written(x, places, values), _written(x, places[::-1], values[::-1])
        return {"out": OneOf(Exact(last), lambda got: Exact(np.where(_same(got, first), first, last)))}

    def backward(upstream: Array, **arguments: Any) -> dict[str, Close]:
        x, places, origins, values = paired(arguments)
        shape = np.shape(arguments[source])
        if reduce := reduction(arguments):
            combination = Combination(x, places, values, reduce, arguments.get("include_self", True))
            return dict(zip(("x", source), combination.gradients(upstream, origins, shape), strict=True))
        return {
            "x": Close(_written(upstream, places, 0), np.zeros(x.shape)),
            source: summed_at(origins, upstream.ravel()[places], shape),
        }

    def is_valid(setup: Setup) -> bool:
        if reduce := reduction(setup.attributes):
            return Combination.accepts(setup, reduce) and accepts(setup)
        # Which of two writers gets the gradient is as open as which of them wins.
        is_open = setup.backward and setup.hints.get("repeats") is Repeats.TWICE
        return not is_open and setup.values not in REDUNDANT and accepts(setup)

    return Op(name, inputs, forward, backward, accepts=is_valid, **{"dtypes": MOVABLE, **fields})


def _written(x: Array, places: Array, values: Array | int) -> Array:
    out = x.flatten()
    out[places] = values
    return out.reshape(x.shape)


def _same(got: Array, value: Array) -> Array:
    signs_agree = np.signbit(got.real) == np.signbit(value.real)
    return np.asarray((got == value) & signs_agree | np.isnan(got) & np.isnan(value))
