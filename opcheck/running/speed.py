"""Times a framework's ops at a change's base and head, interleaved on one device.

Two processes of the same code differ by more than two calls in one process do: their memory lies elsewhere,
and they may pick other kernels. So a round starts a new pair of processes, and noise is taken across rounds.
"""

import math
import statistics
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TextIO

from opcheck.core.case import Case
from opcheck.core.dtypes import BF16, F32
from opcheck.core.errors import BadInput
from opcheck.core.timing import Timing
from opcheck.gpu import reference
from opcheck.ops import OPS
from opcheck.running.framework import Failed, Framework, ImportFailed, open_framework
from opcheck.running.large.slab_session import Station, open_station
from opcheck.running.large.transfer import Held
from opcheck.running.launch import Launch

# Only the cases that look slower go on to the later rounds.
FIRST_ROUNDS, ROUNDS = 3, 8
SAMPLES = 6
# For what no repeat averages away, such as where the linker put a loop.
LEAST_NOISE = 0.05
FALSE_ALARM = 1e-5

Round = tuple[float, float]


def measure(
    base: Launch, head: Launch, *, log: TextIO | None = None, stop: threading.Event | None = None
) -> tuple[Timing, ...]:
    """A case that either side cannot run is left out. Raises BadInput and Stopped as `run_suite` does."""
    if base.device != head.device:
        raise BadInput(f"Times on {base.device} and on {head.device} cannot be compared.")
    cases = {case.id: case for case in timed_cases(head.device)}
    rounds: dict[str, list[Round]] = {id: [] for id in cases}
    with open_station(head, stop) as station:
        for number in range(ROUNDS):
            due = [cases[id] for id, seen in rounds.items() if _is_due(seen, number)]
            if not due:
                break
            try:
                with ExitStack() as stack:
                    pair = [
                        stack.enter_context(
                            open_framework(unhindered(each), log, stop, window=station.window)
                        )
                        for each in (base, head)
                    ]
                    for case in due:
                        try:
                            rounds[case.id].append(_round(station, pair, case, head_first=number % 2 == 1))
                        except Failed:
                            del rounds[case.id]
            except ImportFailed:
                return ()
        return tuple(timing_of(id, seen, station.reference_seconds(cases[id])) for id, seen in rounds.items())


def timing_of(id: str, rounds: Sequence[Round], reference_seconds: float | None = None) -> Timing:
    """The noise is LEAST_NOISE on top of a one-sided limit on the trimmed mean of the rounds' log ratios.

    This is Tukey and McLaughlin's t: without the trimming, one disturbed process would hide any slowdown.
    """
    from scipy.special import stdtrit  # slow to import, and every runner and command loads this module

    ordered = sorted(rounds, key=lambda pair: pair[1] / pair[0])
    trimmed = int(len(ordered) == ROUNDS)
    kept = ordered[trimmed : len(ordered) - trimmed]
    ratios = [math.log(head / base) for base, head in kept[:trimmed] + kept + kept[len(kept) - trimmed :]]
    error = statistics.stdev(ratios) * math.sqrt(len(ratios)) / len(kept)
    # A case with fewer rounds never looked slower, and its noise is only for show.
    noise = (1 + LEAST_NOISE) * math.exp(float(stdtrit(ROUNDS - 3, 1 - FALSE_ALARM)) * error) - 1
    base, head = (statistics.geometric_mean(side) for side in zip(*kept, strict=True))
    return Timing(id, base, head, noise, reference_seconds)


def timed_cases(device: str) -> Iterator[Case]:
    """Large enough that memory is the limit and not the call, in the type that the device mostly runs."""
    dtype, rows, width = (F32, 256, 1024) if device == "cpu" else (BF16, 16384, 4096)
    for op in OPS:
        for backward in (False, True) if op.kernels and op.kernels.is_fast_backward else (False,):
            setup = op.timed(replace(op.setup(dtype, backward), shape=op.arrange(rows, width)))
            case = Case(op, "x".join(map(str, setup.shape)), setup)
            if reference.covers(case):
                yield case


def unhindered(launch: Launch) -> Launch:
    """Without the checks that slow a run down, such as glibc's poisoning of new memory."""
    return replace(launch, sanitize=False, env={"MALLOC_PERTURB_": "0", **launch.env})


def _is_due(rounds: Sequence[Round], number: int) -> bool:
    return number < FIRST_ROUNDS or statistics.geometric_mean(h / b for b, h in rounds) > 1 + LEAST_NOISE


def _round(station: Station, pair: Sequence[Framework], case: Case, head_first: bool) -> Round:
    samples: tuple[list[float], list[float]] = ([], [])
    order = [1, 0] if head_first else [0, 1]
    with Held(pair[0], station.window, case) as base, Held(pair[1], station.window, case) as head:
        sides = (base, head)
        for side in order:
            sides[side].load(station.device)
            sides[side].prepare()
        for _ in range(SAMPLES):
            for side in order:
                samples[side].append(sides[side].seconds())
            # A B, B A: a drift of the clock or the temperature falls on both alike.
            order.reverse()
    return statistics.median(samples[0]), statistics.median(samples[1])
