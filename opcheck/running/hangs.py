"""Giving up on an op that keeps hanging, since each hang costs a case's whole limit."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from opcheck.core.report import CaseResult, Status
from opcheck.core.verdict import GIVEN_UP
from opcheck.suite import AnyCase

MOST_IN_A_ROW = 3
MOST_IN_ALL = 8
_LEAP = 0.382  # the golden section, whose multiples spread most evenly


class Hangs:
    """Those that one process has met, by op."""

    def __init__(self) -> None:
        self._in_a_row: Counter[str] = Counter()
        self._in_all: Counter[str] = Counter()

    def results(self, cases: Iterable[AnyCase], run: Callable[[AnyCase], CaseResult]) -> Iterator[CaseResult]:
        """One for each case. Those that are given up are `skipped`."""
        for op, own in groupby(cases, lambda case: case.op.name):
            waiting = deque(own)
            while waiting and self._in_a_row[op] < MOST_IN_A_ROW and self._in_all[op] < MOST_IN_ALL:
                yield (result := run(waiting.popleft()))
                if result.status is Status.TIMEOUT:
                    self._in_a_row[op] += 1
                    self._in_all[op] += 1
                    # Neighbours are alike, and a few of one kind that hang must not end the whole op.
                    waiting.rotate(-round(_LEAP * len(waiting)))
                elif result.status is not Status.UNSUPPORTED:
                    self._in_a_row[op] = 0
            message = f"{GIVEN_UP} {self._in_all[op]} cases of {op} had hung."
            yield from (CaseResult(case.id, Status.SKIPPED, message) for case in waiting)
