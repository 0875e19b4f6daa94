"""Looks for the smallest call that fails as a case does."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from opcheck.core import fills
from opcheck.core.case import Case
from opcheck.core.dtypes import Array, Shape
from opcheck.core.expectation import Finding
from opcheck.core.op import Setup, Trait
from opcheck.core.report import Status

MAX_TRIALS = 120
LISTABLE = 64
# Each of these trials waits out the time limit.
MAX_TIMEOUTS = 2

AnyCase = TypeVar("AnyCase", bound=Case)
Symptom = tuple[Status, str, str]


@dataclass(frozen=True)
class Repeated:
    """A fill of one element. Equal to any other, so that the search tries it once."""

    element: Any = field(compare=False)

    def __call__(self, blank: fills.Blank) -> Array:
        return np.full(blank.count, self.element)


def shrink(case: Case, finding: Finding, examine: Callable[[Case], Finding]) -> tuple[Case, Finding]:
    def simpler(case: Case, finding: Finding) -> Iterator[Case]:
        return (replace(case, setup=each) for each in _simpler(case, finding) if case.op.accepts(each))

    return descend(case, finding, examine, simpler)


def descend(
    case: AnyCase,
    finding: Finding,
    examine: Callable[[Case], Finding],
    simpler: Callable[[AnyCase, Finding], Iterator[AnyCase]],
) -> tuple[AnyCase, Finding]:
    """Go on from the first of the `simpler` cases that fails in the same way, until none does."""
    tried: list[tuple[str, Setup]] = []
    timeouts = 0
    while len(tried) < MAX_TRIALS and timeouts < MAX_TIMEOUTS:
        untried = (each for each in simpler(case, finding) if (each.name, each.setup) not in tried)
        if not (smaller := next(untried, None)):
            break
        tried.append((smaller.name, smaller.setup))
        found = examine(smaller)
        timeouts += found.status is Status.TIMEOUT
        if symptom(found) == symptom(finding) and _is_as_clear(found, finding):
            case, finding = smaller, found
    return case, finding


def smaller_shapes(shape: Shape) -> Iterator[Shape]:
    for axis in sorted(range(len(shape)), key=lambda axis: -shape[axis]):
        # Never to 0: an empty tensor has faults of its own.
        for size in sorted({1, 2, 4, shape[axis] // 16, shape[axis] // 2}):
            if 0 < size < shape[axis]:
                yield (*shape[:axis], size, *shape[axis + 1 :])


def _simpler(case: Case, finding: Finding) -> Iterator[Setup]:
    setup, shape = case.setup, case.setup.shape
    if Trait.UNARY in case.op.traits and finding.mismatch and math.prod(shape) > LISTABLE:
        # Only the worst element matters, but it may take a vector path to show.
        culprit = Repeated(case.operands()[0].make()[finding.mismatch.index])
        yield replace(setup, shape=(LISTABLE,), values=culprit)
    if setup.view:
        yield replace(setup, view="")
    yield from (replace(setup, shape=smaller) for smaller in smaller_shapes(shape))
    # Random values that could not be cut down would make a long script.
    if any(operand.blank.count > LISTABLE for operand in case.operands()):
        constant = replace(setup, values=fills.ones), replace(setup, upstream=fills.ones)
        yield from (each for each in constant if each != setup)


def symptom(finding: Finding) -> Symptom:
    """The same output must be off, or the same exception raised."""
    raised = finding.message.partition(":")[0] if finding.status is Status.ERROR else ""
    return finding.status, finding.output, raised


def _is_as_clear(found: Finding, original: Finding) -> bool:
    """A failure shrunk until it barely crosses its bound would convince nobody."""
    new, old = found.mismatch, original.mismatch
    if not (new and old and new.bound and old.bound):
        return True
    return new.error / new.bound >= min(old.error / old.bound / 2, 10)
