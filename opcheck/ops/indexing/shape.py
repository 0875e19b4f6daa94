import numpy as np

from opcheck.core import fills
from opcheck.core.bound import Integers
from opcheck.core.dtypes import BOOL, F32, FLOATS, INT64, Array
from opcheck.core.op import Input, Op, Trait, in_one_float
from opcheck.ops.sizes import PAST_31, large, large_flat


def forward(x: Array) -> dict[str, Integers]:
    return {"out": Integers(np.array(x.shape, np.int64), ("int32", "int64"))}


SHAPE = Op(
    "shape",
    inputs=(Input("x"),),
    forward=forward,
    traits=Trait.NONE,
    dtypes=(*FLOATS, BOOL, INT64),
    plain=in_one_float,
    bindings={
        "jax": "jnp.array(jnp.shape(x), int)",
        "paddle": "paddle.shape",
        "torch": "torch._shape_as_tensor",
    },
    # CPU builds have few kernels in 16 bits.
    large=(
        *large_flat(past_32=True, values=fills.zeros),
        large("flat-past-2e31", F32, (PAST_31,), values=fills.zeros),
    ),
)
