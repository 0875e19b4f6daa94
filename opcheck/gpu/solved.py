"""A case that is judged many times, whose inputs are made and whose oracle is asked once."""

from collections.abc import Mapping
from functools import cached_property

from opcheck.core.case import Case
from opcheck.core.dtypes import Array
from opcheck.core.expectation import Expectation


class Solved(Case):
    @classmethod
    def of(cls, case: Case) -> "Solved":
        return cls(case.op, case.name, case.setup, case.seed)

    @cached_property
    def inputs(self) -> Mapping[str, Array]:
        return self.arrays()

    def expect(self, arrays: Mapping[str, Array]) -> Mapping[str, Expectation]:
        return self._solution if arrays is self.inputs else super().expect(arrays)

    @cached_property
    def _solution(self) -> Mapping[str, Expectation]:
        return super().expect(self.inputs)
