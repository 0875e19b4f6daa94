"""The cases of the large and the model tier, from the sizes that an op's entry gives."""

from collections.abc import Iterator, Sequence

from opcheck.core.case import Case
from opcheck.core.op import Op, Sized


def large_cases(op: Op, seed: int = 0) -> Iterator[Case]:
    return _cases(op, op.large, seed)


def model_cases(op: Op, seed: int = 0) -> Iterator[Case]:
    return _cases(op, op.model, seed)


def _cases(op: Op, sizes: Sequence[Sized], seed: int) -> Iterator[Case]:
    for backward in (False, True) if op.backward else (False,):
        for size in (each for each in sizes if each.backward or not backward):
            yield Case(op, size.name, size.change(op.setup(size.dtype, backward)), seed)
