"""A made-up history of one backend's results. Benchmark data: no framework is run."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from opcheck.core.bound import finding_of
from opcheck.core.report import CaseResult, Mismatch, Report, Status
from opcheck.core.timing import Timing
from opcheck.core.verdict import Comparison, Move, MovedCase, compare

LABEL = "Generated benchmark data. No framework was run."
REGRESSION_RATE, DRIFT_RATE, FLAKE_RATE, SPEED_RATE = 0.015, 0.01, 0.02, 0.004
MOST_OPEN = 3
"""Regressions that wait for their fix."""


@dataclass(frozen=True)
class Step:
    """A change that leaves every case as it was has the very `report` of the one before."""

    report: Report
    comparison: Comparison
    timings: list[Timing]


def story(ids: Sequence[str], timed: Sequence[str], seed: int) -> Iterator[Step]:
    draw = random.Random(seed)
    kinds = [Status.PASS, Status.IMPRECISE, Status.WRONG, Status.UNSUPPORTED]
    cases = {id: _result(draw, id, draw.choices(kinds, [86, 5, 1, 8])[0]) for id in ids}
    flaky = draw.sample([id for id in ids if cases[id].status is Status.PASS], 15)
    seconds = {id: draw.uniform(4e-5, 9e-4) for id in timed}
    report = Report(tuple(cases.values()), framework_version=LABEL)
    broken: list[list[str]] = []
    by_op = {op: list(own) for op, own in groupby(sorted(ids), lambda id: id.partition("/")[0])}
    quiet = compare(report, report)
    failing = dict.fromkeys(quiet.ids(Move.ALREADY_FAILING))
    while True:
        luck, edits = draw.random(), {}
        op = draw.choice(ids).partition("/")[0]
        passing = [id for id in by_op[op] if cases[id].status is Status.PASS] if luck < 0.1 else []
        if luck < REGRESSION_RATE and passing and len(broken) < MOST_OPEN:
            broken.append(draw.sample(passing, draw.randint(1, min(len(passing), 35))))
            edits = dict.fromkeys(broken[-1], Status.WRONG)
        elif luck < 1.7 * REGRESSION_RATE and len(broken) > 1:
            edits = dict.fromkeys(broken.pop(draw.randrange(len(broken))), Status.PASS)
        elif luck < 1.7 * REGRESSION_RATE + DRIFT_RATE:
            edits = dict.fromkeys(passing, Status.PASS)
        comparison = quiet
        if edits:
            concerned = failing | dict.fromkeys([*edits, *flaky])
            before = Report(tuple(cases[id] for id in concerned))
            cases |= {id: _result(draw, id, status) for id, status in edits.items()}
            after, report = (
                Report(tuple(cases[id] for id in concerned)),
                replace(report, cases=tuple(cases.values())),
            )
            comparison, quiet = compare(before, after), compare(after, after)
            failing = dict.fromkeys(quiet.ids(Move.ALREADY_FAILING))
        elif draw.random() < FLAKE_RATE:
            case = cases[draw.choice(flaky)]
            flake = MovedCase(
                Move.FLAKY, case, case, "Failed 2 of 27 times here, and 1 of 27 at the baseline."
            )
            comparison = Comparison((*quiet.cases, flake))
        was = dict(seconds)
        if timed and draw.random() < SPEED_RATE * len(timed) / 4:
            seconds[draw.choice(timed)] *= draw.choice([0.7, 1.4])
        timings = [
            Timing(id, was[id], seconds[id] * draw.gauss(1, 0.01), 0.08, 0.8 * was[id]) for id in timed
        ]
        yield Step(report, comparison, timings)


def _result(draw: random.Random, id: str, status: Status) -> CaseResult:
    """With all that a real one has, as random as it is there: that is what decides a report's size."""
    took, digest = round(draw.lognormvariate(-5, 1), 4), draw.randbytes(6).hex()
    if status is Status.UNSUPPORTED:
        return CaseResult(
            id, status, f"NotImplementedError: no kernel for {id.rpartition('/')[0]}", seconds=took
        )
    if status is Status.PASS:
        return CaseResult(id, status, "", None, digest, took, error_ratio=float(f"{draw.random() ** 3:.3g}"))
    bound, expected = draw.uniform(1e-6, 1e-3), draw.gauss(0, 1)
    error = bound * (draw.uniform(1, 3) if status is Status.IMPRECISE else 10 ** draw.uniform(1, 5))
    index = (draw.randrange(4), draw.randrange(769))
    off = Mismatch("out", (4, 769), index, expected, expected + error, error, bound, draw.randint(1, 3000))
    message = finding_of(status, off, "3076 elements").message
    return CaseResult(id, status, message, off, digest, took)
