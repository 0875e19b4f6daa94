"""The larger or the smaller of two. At a tie, either operand may get any share of the gradient."""

from collections.abc import Callable

import numpy as np

from opcheck.core.dtypes import NUMBERS
from opcheck.ops.declare import BOOL, Array, Op, fills
from opcheck.ops.elementwise.binary import binary, pairwise
from opcheck.ops.elementwise.unary import either_zero


def extreme(name: str, pick: np.ufunc, beats: Callable[[Array, Array], Array], **own: str) -> Op:
    skips_nan = pick(np.nan, 0) == 0
    return binary(
        name,
        lambda x, y: either_zero(pick(x, y)),
        pairwise(name, **own),
        (lambda x, y: beats(x, y) * 1.0, lambda x, y: beats(y, x) * 1.0),
        dtypes=(*NUMBERS, BOOL),
        # IEEE lets a signalling NaN through where a quiet one is skipped.
        accepts=lambda setup: not (skips_nan and setup.values is fills.nans),
    )


MAXIMUM = extreme("maximum", np.maximum, np.greater)
MINIMUM = extreme("minimum", np.minimum, np.less)
FMAX = extreme("fmax", np.fmax, np.greater, tinygrad="")
FMIN = extreme("fmin", np.fmin, np.less, tinygrad="")
