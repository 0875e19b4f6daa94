"""A case made to measure, outside the kinds that every op gets."""

from typing import Any

from opcheck.core.case import Case
from opcheck.core.dtypes import DType
from opcheck.core.op import Op, Setup, change


def tailored(op: Op, name: str, dtype: DType, backward: bool = False, seed: int = 0, **changes: Any) -> Case:
    return Case(op, name, change(**changes)(Setup(dtype, backward, op.shape, op.values, op.attributes)), seed)
