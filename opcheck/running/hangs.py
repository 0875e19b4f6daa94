"""Giving up on an op that keeps hanging, since each hang costs a case's whole limit."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from opcheck.core.report import CaseResult, Status
from opcheck.core.verdict import GIVEN_UP
from opcheck.suite import AnyCase

MOST_IN_A_ROW = 3
MOST_IN_ALL = 8
MOST_ACROSS_OPS = 20
"""In a row, as when shared code hangs. Each op gets one try until then, and none afterwards."""
_LEAP = 0.382  # the golden section, whose multiples spread most evenly


class Hangs:
    """Those that one process has met."""

    def __init__(self) -> None:
        self._in_a_row = 0
        self._given_up: set[str] = set()
        self._in_all: Counter[str] = Counter()

    def results(self, cases: Iterable[AnyCase], run: Callable[[AnyCase], CaseResult]) -> Iterator[CaseResult]:
        """One for each case. Those that are given up are `skipped`."""
        for op, own in groupby(cases, lambda case: case.op.name):
            waiting = deque(own)
            while waiting and op not in self._given_up and self._in_a_row < MOST_ACROSS_OPS:
                yield (result := run(waiting.popleft()))
                if result.status is Status.TIMEOUT:
                    self._in_a_row += 1
                    self._in_all[op] += 1
                    if self._in_a_row >= MOST_IN_A_ROW or self._in_all[op] >= MOST_IN_ALL:
                        self._given_up.add(op)
                    # Neighbours are alike, and a few of one kind that hang must not end the whole op.
                    waiting.rotate(-round(_LEAP * len(waiting)))
                elif result.status is not Status.UNSUPPORTED:
                    self._in_a_row = 0
            message = f"{GIVEN_UP} {op if op in self._given_up else 'one op after another'} kept hanging."
            yield from (CaseResult(case.id, Status.SKIPPED, message) for case in waiting)
