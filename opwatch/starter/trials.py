"""The cases that show whether a guessed call means what an op means: one for each form of call."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from opcheck.core.case import Case
from opcheck.core.dtypes import ElementType
from opcheck.core.kinds import Facet, kinds_of
from opcheck.core.op import Op, Setup
from opcheck.running.bindings import parameters_of

_MOST_ELEMENTS = 2**13
_ORDINARY_NUMBERS = {2, 0.375}


@dataclass(frozen=True)
class TensorOf:
    """Stands for a tensor, or a list of them, among a call's arguments."""

    dtype: ElementType


@dataclass(frozen=True)
class Trial:
    case: Case
    arguments: Mapping[str, Any]

    @classmethod
    def of(cls, op: Op, name: str, setup: Setup) -> "Trial":
        case = Case(op, name, setup)
        tensors = {
            each.name: TensorOf(each.stored(setup)) for each in op.inputs if each.name not in setup.absent
        }
        given = {**tensors, **case.attributes}
        received = (
            list(each) if isinstance(each := given.get(name), tuple) else each for name in parameters_of(op)
        )
        return cls(case, dict(zip(parameters_of(op), received, strict=True)))

    def changed(self, **fields: Any) -> "Trial":
        return Trial.of(self.case.op, self.case.name, replace(self.case.setup, **fields))

    @property
    def options(self) -> dict[str, Any]:
        """Its arguments but the inputs, some of which are numbers that each case draws."""
        inputs = {each.name for each in self.case.op.inputs}
        return {name: value for name, value in self.arguments.items() if name not in inputs}

    @property
    def dtypes(self) -> set[ElementType]:
        return {each.dtype for each in self.arguments.values() if isinstance(each, TensorOf)}


def forms(op: Op, dtype: ElementType, held: Collection[ElementType]) -> list[Trial]:
    """`basic` first. Odd shapes and values are left out: what fails there is the framework's doing."""
    return [trial for trial in _forms(op, dtype) if trial.dtypes <= set(held)]


def in_other_types(trial: Trial, held: Collection[ElementType]) -> list[Trial]:
    op, own = trial.case.op, trial.case.setup.dtype
    others = (each for dtype in op.dtypes if dtype is not own for each in _forms(op, dtype, trial.case.name))
    return [each for each in others if each.dtypes <= set(held)]


def on_special_values(trial: Trial) -> list[Trial]:
    op, setup = trial.case.op, trial.case.setup
    kinds = [kind for kind in kinds_of(op) if kind.facet is Facet.VALUES and setup.dtype in kind.dtypes]
    return [Trial.of(op, kind.name, kind.change(setup)) for kind in kinds if op.accepts(kind.change(setup))]


def spellings(op: Op, trials: Sequence[Trial]) -> dict[str, str]:
    """Lists reach an adapter, where NumPy and those who follow it want tuples."""

    def spelled(name: str) -> str:
        are_lists = [isinstance(trial.arguments[name], list) for trial in trials]
        return f"tupled({name})" if any(are_lists) else name

    return {name: spelled(name) for name in parameters_of(op)}


def _forms(op: Op, dtype: ElementType, only: str = "") -> Iterator[Trial]:
    for kind in (each for each in kinds_of(op) if each.name == (only or each.name)):
        setup = kind.change(op.setup(dtype)) if kind.forward and dtype in kind.dtypes else None
        if setup is None or not op.accepts(setup):
            continue
        if setup.scalars and not _ORDINARY_NUMBERS.issuperset(setup.scalars.values()):
            continue
        is_form = kind.facet in (Facet.VARIANT, Facet.OPERANDS) or setup.scalars or setup.types
        if kind.name == "basic" or (is_form and math.prod(setup.shape) <= _MOST_ELEMENTS):
            yield Trial.of(op, kind.name, setup)
