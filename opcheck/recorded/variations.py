"""The kinds of case of a recorded call, each a change to its tensors."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from opcheck.core.dtypes import BY_NAME, Array, Shape, widen_exactly
from opcheck.core.stream import Stream
from opcheck.recorded.calls import Call, Tensor
from opcheck.running.harness.recorded.tensors import coarse_range

# Past two of the widest vectors, with a tail, and past where bfloat16 can still add 1.
LONG_ROW = 291
SMALL = 2**12
# Drawn values repeat after this prime, which no axis shares.
PERIOD = 65521

Edit = Callable[[Array, Shape, Stream], Array]
"""From a tensor's recorded values, those of that shape."""


@dataclass(frozen=True)
class Variation:
    """`edit` gives the data other values, and `shapes` gives each tensor another shape.

    A `hazard` may be no valid input, so the op need only survive it. If the op refuses its `stand_in`,
    which is no hazard, the shapes do not fit each other.
    """

    name: str
    edit: Edit | None = None
    shapes: tuple[Shape, ...] | None = None
    view: str = ""
    frozen: int | None = None
    hazard: bool = False
    stand_in: "Variation | None" = None


BASIC = Variation("basic")


def variations(call: Call, data: list[int], backward: bool) -> Iterator[Variation]:
    """`data` are the places of the tensors that are in the type under test."""
    yield BASIC
    if not data:
        return
    shape, is_dense = call.tensors[data[0]].shape, not any(each.layout for each in call.tensors)
    is_inexact = not BY_NAME[call.tensors[data[0]].dtype].is_integer
    if is_inexact and is_dense:
        yield Variation("other-values", _other_values)
    if is_inexact and not backward:
        yield Variation("nan", _among(np.nan), hazard=True)
        yield Variation("infinities", _among(np.inf, -np.inf), hazard=True)
    if not is_dense:
        return
    yield Variation("zeros", lambda array, shape, stream: np.zeros_like(array), hazard=True)
    if len(shape) > 1:
        yield Variation("transposed", view="transposed")
    if backward and len(data) > 1:
        yield from (Variation(f"frozen-x{at}", frozen=at) for at in data[:3])
    if not shape:
        return
    yield Variation("sliced", view="sliced")
    shapes = [each.shape for each in call.tensors]
    for axis in dict.fromkeys((0, len(shape) - 1)):
        emptied, doubled = (_resized(shapes, shape, axis, size) for size in (0, 2 * shape[axis]))
        yield Variation(
            f"empty-axis-{axis}", None, emptied, hazard=True, stand_in=Variation("", None, doubled)
        )
    yield Variation("0-d", shapes=tuple(() if each == shape else each for each in shapes), hazard=True)
    longer = _resized(shapes, shape, len(shape) - 1, LONG_ROW)
    # The others would only be repeated, and indices or labels would then mean something else.
    is_data_alone = all(at in data or new == shapes[at] for at, new in enumerate(longer))
    if is_inexact and is_data_alone and 0 < shape[-1] < LONG_ROW and max(map(math.prod, longer)) <= SMALL:
        yield Variation("long-row", _other_values, longer)


def values_of(tensor: Tensor, stream: Stream) -> Array:
    """Widened."""
    dtype, count = BY_NAME[tensor.dtype], min(math.prod(tensor.shape), PERIOD)
    is_complex = tensor.dtype.startswith("complex")
    if not tensor.range:
        values = np.array(tensor.values, np.int64 if dtype.is_integer else np.float64)
    elif dtype.is_integer:
        low, high = tensor.range
        values = low + (stream.uniform(count) * (high - low + 1.0)).astype(np.int64)
    else:
        values = _drawn(stream, count * (1 + is_complex), *tensor.range)
    values = values.view(np.complex128) if is_complex else values
    return np.resize(widen_exactly(values.astype(dtype.numpy)), tensor.shape)


def _drawn(stream: Stream, count: int, low: int, high: int) -> Array:
    """Clear of the ends, where a logarithm or its gradient is not finite."""
    return low + (high - low) * (0.03 + 0.94 * stream.uniform(count))


def _other_values(array: Array, shape: Shape, stream: Stream) -> Array:
    """An example's few round numbers hide what rounding does. Masks stay, and probabilities add up to 1."""
    if array.size > 1 and np.isin(array, (-1, 0, 1)).all():
        values = np.resize(array, shape)
    else:
        drawn = _drawn(stream, math.prod(shape) * (1 + np.iscomplexobj(array)), *coarse_range(array))
        values = drawn.view(array.dtype).reshape(shape)
    if array.ndim and array.size > 1 and np.allclose(array.sum(-1), 1) and values.sum(-1).all():
        return np.asarray(values / values.sum(-1, keepdims=True))
    return values


def _among(*specials: float) -> Edit:
    def edit(array: Array, shape: Shape, stream: Stream) -> Array:
        edited, places = array.copy(), np.argsort(stream.uniform(array.size))[: len(specials)]
        edited.flat[places] = specials[: len(places)]
        return edited

    return edit


def _resized(shapes: list[Shape], lead: Shape, axis: int, size: int) -> tuple[Shape, ...]:
    """The others follow where they line up with the lead: from the front in a batch, else from the back."""

    def resized(shape: Shape) -> Shape:
        at = axis if axis == 0 and len(shape) >= len(lead) - 1 else axis + len(shape) - len(lead)
        follows = 0 <= at < len(shape) and shape[at] == lead[axis]
        return (*shape[:at], size, *shape[at + 1 :]) if follows else shape

    return tuple(map(resized, shapes))
