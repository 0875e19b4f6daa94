"""Whether elements are other than zero: all, any, and how many. A NaN is."""

import numpy as np

from opcheck.core.fills import Blank, Fill
from opcheck.ops.declare import BOOL, INT64, Array, Integers, Op, Trait, change, fills
from opcheck.ops.reduction.accumulated import NUMBERS
from opcheck.ops.reduction.rowwise import HASHABLE_AXIS, reduction
from opcheck.ops.reduction.ties import INDICES


def _where(true: Array, blank: Blank) -> Array:
    values = blank.bell()
    # Some are below 1, which a cast to an integer loses, and half are negative.
    sizes = np.abs(values) + 0.5
    return np.asarray(true * (sizes if blank.stored is BOOL else np.copysign(sizes, values)))


def _mostly(usual: bool, one_in: int) -> Fill:
    return lambda blank: _where((blank.stream.bits(blank.count) % np.uint64(one_in) > 0) == usual, blank)


def _but_for_the_last(usual: bool) -> Fill:
    return lambda blank: _where((np.arange(blank.count) < blank.count - 1) == usual, blank)


def _quantifier(name: str, usual: bool) -> Op:
    """One element that is not as `usual` decides a row, and about half of the rows have one."""
    return reduction(
        name,
        lambda x: Integers(getattr(x != 0, name)(1, keepdims=True), (BOOL,)),
        traits=Trait.READS_VALUES,
        shape=(9, 11),
        values=_mostly(usual, 16),
        variants={
            "last-decides": change(shape=(2, 4099), values=_but_for_the_last(usual)),
            "all-zeros": change(values=fills.zeros),
        },
        dtypes=NUMBERS,
        bindings={
            "jax": f"jnp.{name}(x, axis, keepdims=keepdim)",
            "paddle": f"paddle.{name}",
            "tinygrad": f"x.{name}",
            "torch": f"supported_if(x.dtype != torch.uint8, 'it answers uint8 in uint8') "
            f"and torch.{name}(x, axis, keepdim)",
        },
    )


ALL = _quantifier("all", usual=True)
ANY = _quantifier("any", usual=False)
COUNT_NONZERO = reduction(
    "count_nonzero",
    lambda x: Integers((x != 0).sum(1, INT64.numpy, keepdims=True), INDICES),
    values=_mostly(True, 3),
    dtypes=NUMBERS,
    bindings={
        "jax": f"jnp.count_nonzero(x, {HASHABLE_AXIS}, keepdim)",
        "paddle": "paddle.count_nonzero",
        "torch": "supported_if(not keepdim, 'it has no keepdim') and torch.count_nonzero(x, axis)",
    },
)
