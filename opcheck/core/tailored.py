"""A case made to measure, outside the kinds that every op gets."""

from typing import Any

from opcheck.core.case import Case
from opcheck.core.dtypes import ElementType
from opcheck.core.op import Op, change


def tailored(
    op: Op, name: str, dtype: ElementType, backward: bool = False, seed: int = 0, **changes: Any
) -> Case:
    return Case(op, name, change(**changes)(op.setup(dtype, backward)), seed)
