"""A case that the framework has answered, with what the checks need to ask it more."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from opcheck.core.dtypes import F64, type_of
from opcheck.core.expectation import Finding
from opcheck.core.judge import digest
from opcheck.core.report import Status
from opcheck.recorded.agreement import Rounding
from opcheck.recorded.cases import RecordedCase
from opcheck.recorded.replayer import Arrays, Replayer
from opcheck.running.framework import Failed


class Check(StrEnum):
    NARROW = "Narrow against wide"
    GRADIENT = "Gradient"
    SAME = "Same answer"
    SURVIVES = "Survives"

    def named_in(self, finding: Finding, how: str = "") -> Finding:
        if finding.status is Status.PASS:
            return finding
        return replace(finding, message=f"{self}{f' ({how})' if how else ''}: {finding.message}")


def not_judged(why: str) -> Finding:
    """It survived, and that is all that is known."""
    return Finding(Status.PASS, f"Its values are not judged: {why}")


RANDOM = not_judged("they are random")


@dataclass(frozen=True)
class Trial:
    replayer: Replayer
    case: RecordedCase
    inputs: Arrays
    result: Arrays

    @classmethod
    def of(cls, replayer: Replayer, case: RecordedCase, inputs: Arrays) -> "Trial":
        """Raises Failed."""
        typed = case.typed(inputs)
        return cls(replayer, case, typed, replayer.call(case, typed))

    @property
    def outputs(self) -> Arrays:
        return {name: each for name, each in self.result.items() if name.startswith("out")}

    @cached_property
    def judged(self) -> Arrays:
        """The gradients of a backward case, and else the outputs."""
        if not self.case.backward:
            return self.outputs
        return {name: each for name, each in self.result.items() if name.endswith(".grad")}

    @cached_property
    def rounding(self) -> Rounding:
        inexact = [type_of(each).part for each in self.inputs.values() if not type_of(each).is_integer]
        narrowest = max(inexact, key=lambda each: each.eps, default=F64)
        return Rounding(narrowest, terms=max((each.size for each in self.inputs.values()), default=1))

    def beside(self, other: RecordedCase, replayer: Replayer) -> "Trial | None":
        """Another case, from these rounded inputs. If it fails, that is its own to report."""
        try:
            return Trial.of(replayer, other, self.inputs)
        except Failed:
            return None

    def is_random(self) -> bool:
        """Or else it cannot be called again."""
        if "seed" in self.case.call.kwargs:
            return True
        try:
            return digest(self.replayer.call(self.case, self.inputs, seed=1)) != digest(self.result)
        except Failed:
            return True
