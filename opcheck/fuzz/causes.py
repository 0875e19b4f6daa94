"""Whether two failures of an op are likely to have one cause."""

from dataclasses import dataclass, fields

from opcheck.core.dtypes import Shape
from opcheck.core.op import Op, Setup
from opcheck.fuzz.draws import usual_dtype
from opcheck.running.repro.shrink import Symptom


@dataclass(frozen=True)
class Failure:
    setup: Setup
    symptom: Symptom

    def explains(self, other: "Failure", op: Op) -> bool:
        return self.symptom == other.symptom and is_plainer(op, self.setup, other.setup)


def is_plainer(op: Op, one: Setup, other: Setup) -> bool:
    """`one` has nothing unusual that `other` lacks, though it may have another shape."""
    basic = op.setup(usual_dtype(op), other.backward)
    return _degeneracy(one.shape) <= _degeneracy(other.shape) and all(
        getattr(one, field.name) in (getattr(other, field.name), getattr(basic, field.name))
        for field in fields(Setup)
        if field.name != "shape"
    )


def _degeneracy(shape: Shape) -> int:
    """Empty tensors and rows of one element have faults of their own, which must hide no others."""
    return 2 if 0 in shape else int(shape[-1:] in ((), (1,)))
