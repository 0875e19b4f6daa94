"""The APIs that a change adds. Their calls ran at its head alone, so they blame nobody."""

from collections.abc import Iterable
from dataclasses import dataclass

from dashboard.models import Check, NewApis
from opcheck.core.report import CaseResult


@dataclass(frozen=True)
class NewApi:
    name: str
    cases: list[CaseResult]

    @property
    def working(self) -> int:
        return sum(case.status.works for case in self.cases)

    @property
    def failing(self) -> list[CaseResult]:
        return [case for case in self.cases if case.status.fails]


@dataclass(frozen=True)
class Added:
    apis: list[NewApi]
    problem: str = ""
    """Why there is no telling."""


def added_by(checks: Iterable[Check]) -> dict[int, Added]:
    """By check, for those that have any. What an earlier change added is new at the baseline too."""
    sides = {
        check.pk: (check.base.run_id, check.head.run_id)
        for check in checks
        if check.setup.recipe.calls and check.base and check.head and not check.inferred_from
    }
    found = NewApis.objects.in_bulk([run for pair in sides.values() for run in pair])
    added = {}
    for pk, (base, head) in sides.items():
        if new := found.get(head):
            earlier = found[base].apis if base in found else []
            names = [name for name in new.apis if name not in earlier]
            apis = [NewApi(name, [case for case in new.report.cases if case.op == name]) for name in names]
            if apis or new.problem:
                added[pk] = Added(apis, new.problem)
    return added
