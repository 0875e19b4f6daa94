from functools import partial

import numpy as np

from opcheck.core import fills
from opcheck.core.bound import Integers
from opcheck.core.dtypes import BOOL, NUMBERS, Array
from opcheck.core.op import Op, Trait, in_one_float
from opcheck.gpu import plans
from opcheck.ops.broadcast import OPERANDS, RARE_VARIANTS, VARIANTS
from opcheck.ops.elementwise.binary import pairwise
from opcheck.ops.sizes import MODEL_FLAT, large_flat

RELATIONS = {
    "equal": np.equal,
    "not_equal": np.not_equal,
    "less_than": np.less,
    "less_equal": np.less_equal,
    "greater_than": np.greater,
    "greater_equal": np.greater_equal,
}
# The operator, and PyTorch's name.
SIGNS = {
    "equal": ("==", "eq"),
    "not_equal": ("!=", "ne"),
    "less_than": ("<", "lt"),
    "less_equal": ("<=", "le"),
    "greater_than": (">", "gt"),
    "greater_equal": (">=", "ge"),
}


def forward(relation: np.ufunc, x: Array, y: Array) -> dict[str, Integers]:
    return {"out": Integers(relation(x, y), ("bool",))}


COMPARISONS = tuple(
    Op(
        name,
        inputs=OPERANDS,
        forward=partial(forward, relation),
        traits=Trait.READS_VALUES | Trait.BINARY,
        values=fills.few_values,
        variants=VARIANTS,
        rare_variants=RARE_VARIANTS,
        dtypes=(*NUMBERS, BOOL),
        bindings=pairwise(
            name,
            SIGNS[name][0],
            jax=f"jnp.{relation.__name__}",
            tinygrad=f"(x {SIGNS[name][0]} y)",
            torch=f"torch.{SIGNS[name][1]}",
        ),
        plain=in_one_float,
        kernels=plans.Binary(name),
        large=large_flat(past_32=relation is np.less),
        model=MODEL_FLAT,
    )
    for name, relation in RELATIONS.items()
)
