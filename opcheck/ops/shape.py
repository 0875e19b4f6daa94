import numpy as np

from opcheck.core.bound import Integers
from opcheck.core.dtypes import Array
from opcheck.core.op import Input, Op, Trait


def forward(x: Array) -> dict[str, Integers]:
    return {"out": Integers(np.array(x.shape, np.int64), ("int32", "int64"))}


SHAPE = Op("shape", inputs=(Input("x"),), forward=forward, traits=Trait.NONE)
