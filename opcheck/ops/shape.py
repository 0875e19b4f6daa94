import numpy as np

from opcheck.bound import Integers
from opcheck.dtypes import Array
from opcheck.op import Input, Op, Trait


def forward(x: Array) -> dict[str, Integers]:
    return {"out": Integers(np.array(x.shape, np.int64), ("int32", "int64"))}


SHAPE = Op("shape", inputs=(Input("x"),), forward=forward, traits=Trait.NONE)
