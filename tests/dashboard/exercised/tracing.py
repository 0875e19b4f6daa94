"""Scripts for a runner that traces."""

from dataclasses import replace

from opcheck.core.trace import Tally, Trace
from tests.dashboard.world import CASES, done, report_of

OPS = (
    "def total(x):\n    y = x\n    if x:\n        y = 1\n    return y\n\n\ndef fused_moe(x):\n    return x\n"
)


def traced(statuses=None, *, passing=(), failing=(), kernels=()):
    """All cases reach the lines `passing` of `fw/ops.py`, and one of `sum` that fails those of `failing`."""

    def outcome(job):
        report = report_of(statuses or {}, job.selection.ids or CASES, job.selection.repeats)
        if job.watch is None:
            return done(report)
        tallies = [Tally(f"fw/ops.py:{line}", 3, 3) for line in passing]
        tallies += [Tally(f"fw/ops.py:{line}", 1, 0, ("sum",)) for line in failing]
        lines = tuple(each for each in tallies if each.place in job.watch.places)
        dispatched = tuple(Tally(each, 2, 2) for each in kernels if job.watch.kernels)
        cases = max((each.cases for each in lines), default=0)
        return done(replace(report, trace=Trace(job.watch.digest, ("mean", "sum"), cases, lines, dispatched)))

    return outcome
