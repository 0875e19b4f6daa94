"""Telling a change of results from noise, by making both sides' results again in new processes."""

from collections.abc import Iterator
from dataclasses import replace

from opcheck.core.report import Report
from opcheck.core.sketch import drift
from opcheck.core.verdict import Comparison, Move, MovedCase

ROUNDS = 2
"""A report has one sketch of a case however often it was repeated, so each repeat is a run."""


def settle_drift(comparison: Comparison, base: Report, head: Report) -> Comparison:
    """Keep the changed results that both sides gave again. One that varies by itself has not moved."""
    on_base, on_head = ({case.id: case for case in report.cases} for report in (base, head))

    def settled() -> Iterator[MovedCase]:
        for case in comparison.cases:
            before, after = on_base.get(case.id), on_head.get(case.id)
            if case.move is not Move.RESULTS_CHANGED:
                yield case
            elif not (before and after and before.sketch and after.sketch):
                yield replace(case, move=Move.FLAKY, note="Its result changed, and a repeat gave none.")
            elif not (drift(case.before.sketch, before.sketch) or drift(case.after.sketch, after.sketch)):
                yield case

    return replace(comparison, cases=tuple(settled()))
