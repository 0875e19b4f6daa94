"""The ops on which a batch is halved: those that moved between its ends. The others need no more runs."""

from collections import defaultdict
from dataclasses import dataclass

from opcheck.core.report import Report
from opcheck.core.verdict import Comparison, Move, MovedCase


def moves_to_trace(comparison: Comparison) -> list[MovedCase]:
    """Changed bits are put down to nobody: a kernel with atomics changes them in every run."""
    calm = (Move.ALREADY_FAILING, Move.BITS_CHANGED, Move.FLAKY)
    return [case for case in comparison.cases if case.suspect or case.move not in calm]


def ops_to_trace(ends: Comparison, base: Report, head: Report) -> tuple[str, ...]:
    """Empty where it takes whole runs, or where those would cost less than twice as much.

    The quickest op that stayed and works goes with them. A run of broken ops alone would give no values, and
    read like a runner that has lost its compiler.
    """
    moved = {case.after.op for case in moves_to_trace(ends)}
    seconds: defaultdict[str, float] = defaultdict(float)
    for case in head.cases:
        seconds[case.op] += case.seconds
    steady = (_working_ops(base) & _working_ops(head)) - moved
    if ends.obstacle or not steady or 2 * (len(moved) + 1) > len(seconds):
        return ()
    return tuple(sorted({*moved, min(steady, key=lambda op: (seconds[op], op))}))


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
