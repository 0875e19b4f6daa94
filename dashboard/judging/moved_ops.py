"""The ops on which a batch is halved: those that moved between its ends. The others need no more runs."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from dashboard.models import Attempt
from dashboard.models.packed_reports import unpack
from opcheck.core.report import Report
from opcheck.core.verdict import Comparison, Move, MovedCase, compare


def moves_to_trace(comparison: Comparison) -> list[MovedCase]:
    """Changed bits are put down to nobody: a kernel with atomics changes them in every run."""
    calm = (Move.ALREADY_FAILING, Move.BITS_CHANGED, Move.FLAKY)
    return [case for case in comparison.cases if case.suspect or case.move not in calm]


@dataclass(frozen=True)
class Ends:
    """What the two ends of a batch show, each result taken at its word."""

    comparison: Comparison
    op_count: int
    working: list[str]
    """The ops that work at both, the quickest first."""

    @classmethod
    def of(cls, base: Report, head: Report) -> Self:
        seconds: defaultdict[str, float] = defaultdict(float)
        for case in head.cases:
            seconds[case.op] += case.seconds
        working = sorted(_working_ops(base) & _working_ops(head), key=lambda op: (seconds[op], op))
        return cls(compare(base, head), len(seconds), working)

    def ops_to_trace(self, found: Comparison) -> tuple[str, ...]:
        """Empty where it takes whole runs, or where over half of the ops would be run anyway.

        The quickest op that stayed and works goes with them. A run of broken ops alone would give no values,
        and read like a runner that has lost its compiler.
        """
        moved = {case.after.op for case in moves_to_trace(found)}
        steady = next((op for op in self.working if op not in moved), None)
        if found.obstacle or steady is None or 2 * (len(moved) + 1) > self.op_count:
            return ()
        return tuple(sorted({*moved, steady}))


def ends_of(base: Attempt, head: Attempt) -> Ends:
    """The latest are kept: each change of a batch asks at each halving, and holds a lock meanwhile."""
    return _unpacked_ends(
        *((bytes(end.packed_report), end.packed_index and bytes(end.packed_index)) for end in (base, head))
    )


@lru_cache(maxsize=16)
def _unpacked_ends(base: tuple[bytes, bytes | None], head: tuple[bytes, bytes | None]) -> Ends:
    return Ends.of(unpack(*base), unpack(*head))


def _working_ops(report: Report) -> set[str]:
    return {case.op for case in report.cases if case.status.works}.difference(report.inherited)


@dataclass(frozen=True)
class OnMovedOps(Comparison):
    """Of only `ops`, inside a batch of `changes`."""

    ops: int = 0
    changes: int = 0

    @property
    def reason(self) -> str:
        rests_on = (
            f"Only {self.ops} ops were compared here. "
            f"The others did not move between the ends of its batch of {self.changes} changes."
        )
        return f"{super().reason} {rests_on}".strip()
