"""Keeps the first few of an API's calls that can be made again, and learns what each returns."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from opcheck.core.expectation import Finding
from opcheck.core.report import Status
from opcheck.recorded.agreement import Rounding, agreement
from opcheck.recorded.calls import Call, Tensor
from opcheck.recorded.cases import Recorded, RecordedCase
from opcheck.recorded.listener import Heard, one_line
from opcheck.recorded.replayer import Replayer
from opcheck.recorded.variety import by_variety
from opcheck.running.framework import Failed

CALLS_AN_API = 4
CALLS_TRIED = 12
HANDY_ELEMENTS = 2**12
SHRUNK_SIZE = 8


def choose(replayer: Replayer, candidates: Sequence[Call], keeps_shapes: bool) -> Heard:
    kept: list[Call] = []
    problem = ""
    replayer.renew()
    for call in islice(by_variety(candidates), CALLS_TRIED):
        try:
            kept.append(_replayed(replayer, call if keeps_shapes else _shrunk(replayer, call)))
        except Failed as failure:
            problem = problem or f"its call cannot be made again: {one_line(failure)}"
        if len(kept) == CALLS_AN_API:
            break
    # One that works here leads.
    return Heard(tuple(sorted(kept, key=lambda call: not call.returns)), problem=problem)


def _shrunk(replayer: Replayer, call: Call) -> Call:
    """An example's large sizes say nothing of real use, and would make every run slow."""
    # Indices would point past a smaller tensor, which not every op notices.
    if any("int" in each.dtype and math.prod(each.shape) > 1 for each in call.tensors):
        return call
    fixed = {size for each in call.tensors if not each.range for size in each.shape}
    for size in sorted({size for each in call.tensors for size in each.shape} - fixed, reverse=True):
        if call.elements > HANDY_ELEMENTS and size > SHRUNK_SIZE:
            smaller = replace(call, tensors=tuple(_without_size(each, size) for each in call.tensors))
            with suppress(Failed):
                call = smaller if _replayed(replayer, smaller).returns else call
    return call


def _without_size(tensor: Tensor, size: int) -> Tensor:
    return replace(tensor, shape=tuple(SHRUNK_SIZE if each == size else each for each in tensor.shape))


def _replayed(replayer: Replayer, call: Call) -> Call:
    recorded = Recorded(call)
    case = RecordedCase(recorded, recorded.lead)
    arrays = case.arrays()
    try:
        first, second = (replayer.call(case, arrays, must_work=True) for _ in range(2))
    except Failed as failure:
        if failure.finding.status is Status.UNSUPPORTED:
            return call
        raise
    if not first:
        raise Failed(Finding(Status.UNSUPPORTED, "it returns no tensor"))
    with np.errstate(all="ignore"):
        is_random = agreement(second, first, Rounding(recorded.lead.arithmetic, terms=2**20)).status.fails
    return replace(call, returns=tuple(each.dtype.name for each in first.values()), random=is_random)
