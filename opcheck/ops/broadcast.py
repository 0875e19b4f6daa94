"""What ops of two broadcast operands share."""

import numpy as np

from opcheck.core.bound import Close
from opcheck.core.dtypes import Array, Shape
from opcheck.core.op import Input, Setup, change


def second_shape(setup: Setup) -> Shape:
    shape = setup.shape
    shapes = {
        "same": shape,
        "row": shape[-1:],
        "column": (*shape[:-1], 1),
        "scalar": (),
        "both": (3, 1, *shape[1:]),
    }
    return shapes[setup.hints.get("second", "same")]


def broadcast_shape(setup: Setup) -> Shape:
    return np.broadcast_shapes(setup.shape, second_shape(setup))


OPERANDS = (Input("x"), Input("y", second_shape))
VARIANTS = {"broadcast-both": change(hints={"second": "both"})}
RARE_VARIANTS = {f"broadcast-{name}": change(hints={"second": name}) for name in ("row", "column", "scalar")}


def unbroadcast(terms: Array, sizes: Array, shape: Shape, depth: int = 1) -> Close:
    """Sum `terms` down to `shape`. `sizes` is S for each term, itself from sums of `depth` terms."""
    padded = (1,) * (terms.ndim - len(shape)) + shape
    axes = tuple(axis for axis, size in enumerate(padded) if size == 1)
    value, scale = (np.asarray(each.sum(axes)).reshape(shape) for each in (terms, sizes))
    return Close(value, scale, max(depth, terms.size // max(value.size, 1)))
