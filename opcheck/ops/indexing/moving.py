"""Ops that only move elements. One NumPy function gives both oracles: applied to the positions of the inputs'
elements, it says where each element of the output came from, and so where its gradient goes.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opcheck.ops.declare import (
    BOOL,
    COMPLEX64,
    FLOATS,
    INTEGERS,
    Array,
    Close,
    Exact,
    Input,
    Op,
    Setup,
    Shape,
    fills,
)

MOVABLE = (*FLOATS, BOOL, *INTEGERS, COMPLEX64)
# Where nothing is computed, these hold no bits that `huge`, `subnormal` and `signed-zeros` lack.
REDUNDANT = (fills.hundreds, fills.tiny, fills.zeros_and_ties)
X = Input("x")


def mover(
    name: str,
    move: Callable[..., Any],
    inputs: tuple[Input, ...] = (X,),
    accepts: Callable[[Setup], bool] = lambda setup: True,
    **fields: Any,
) -> Op:
    """`move` takes the op's arguments, and returns an array or a list of them.

    It moves the first input, which may be a list. What it adds is 0, or a scalar input.
    """
    data = inputs[0].name
    no_constants = {each.name: 0 for each in inputs if each.scalar}

    def forward(**arguments: Any) -> dict[str, Exact]:
        return {output: Exact(value) for output, value in _named("out", move(**arguments)).items()}

    def backward(upstream: Array, **arguments: Any) -> dict[str, Close]:
        # Position 0 stands for the elements that come from no input.
        numbered, count = {}, 1
        for tensor, value in _named(data, arguments[data]).items():
            numbered[tensor] = positions(value.shape) + count
            count += value.size
        stand_in = list(numbered.values()) if inputs[0].shapes else np.asarray(numbered[data])
        origins, *_ = _named("out", move(**arguments | no_constants | {data: stand_in})).values()
        total = summed_at(origins, upstream, (count,))
        return {
            tensor: Close(total.value[at], total.scale[at], total.terms) for tensor, at in numbered.items()
        }

    return Op(
        name,
        inputs,
        forward,
        backward,
        accepts=lambda setup: setup.values not in REDUNDANT and accepts(setup),
        output=None,
        dtypes=MOVABLE,
        **fields,
    )


def positions(shape: Shape) -> Array:
    return np.arange(math.prod(shape)).reshape(shape)


def summed_at(places: Array, terms: Array, shape: Shape) -> Close:
    """Each term, added to the element at its flat place. One that stays alone is only copied."""
    places, terms, size = np.ravel(places), np.ravel(terms), math.prod(shape)
    total, counts = np.zeros(size, terms.dtype), np.bincount(places, minlength=size)
    np.add.at(total, places, terms)
    scale = np.where(counts > 1, np.bincount(places, np.abs(terms), size), 0.0)
    return Close(total.reshape(shape), scale.reshape(shape), int(counts.max(initial=1)))


def has_axes(shape: Shape, axes: int | Sequence[int] | None) -> bool:
    """Whether all exist, and no two are the same."""
    axes = [axes] if isinstance(axes, int) else axes or []
    rank = len(shape)
    return len({axis % rank for axis in axes if -rank <= axis < rank}) == len(axes)


def on_axes(*attributes: str) -> Callable[[Setup], bool]:
    """Accepts the setups that have the axes which these attributes name."""
    return lambda setup: all(has_axes(setup.shape, setup.attributes[each]) for each in attributes)


def resized(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis:][1:])


def _named(name: str, tensors: Any) -> Mapping[str, Array]:
    if isinstance(tensors, list | tuple):
        return {f"{name}.{at}": np.asarray(each) for at, each in enumerate(tensors)}
    return {name: np.asarray(tensors)}
