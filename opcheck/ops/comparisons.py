from functools import partial

import numpy as np

from opcheck.core import fills
from opcheck.core.bound import Integers
from opcheck.core.dtypes import Array
from opcheck.core.op import Op
from opcheck.ops.broadcast import OPERANDS, RARE_VARIANTS, VARIANTS

RELATIONS = {
    "equal": np.equal,
    "not_equal": np.not_equal,
    "less_than": np.less,
    "less_equal": np.less_equal,
    "greater_than": np.greater,
    "greater_equal": np.greater_equal,
}


def forward(relation: np.ufunc, x: Array, y: Array) -> dict[str, Integers]:
    return {"out": Integers(relation(x, y), ("bool",))}


COMPARISONS = tuple(
    Op(
        name,
        inputs=OPERANDS,
        forward=partial(forward, relation),
        values=fills.few_values,
        variants=VARIANTS,
        rare_variants=RARE_VARIANTS,
    )
    for name, relation in RELATIONS.items()
)
