"""Which cases two commits both ran, and which only one of them did."""

from dataclasses import dataclass
from typing import NamedTuple

from dashboard.insights.layouts import shared_places
from dashboard.insights.packing import LETTERS, WORKING, count_failing
from dashboard.insights.queries.lanes import Standing
from opcheck.core.report import Status

_SKIPPED = LETTERS[Status.SKIPPED]
_WITH_VALUES = WORKING + LETTERS[Status.WRONG]


class Alone(NamedTuple):
    cases: int
    failing: int


@dataclass(frozen=True)
class Overlap:
    cases: int
    gave_values: bool
    """Any of them, on either side. A missing compiler fails them all alike."""
    only_old: Alone
    only_new: Alone


def overlap(old: Standing, new: Standing) -> Overlap:
    """A skipped case did not run."""
    import numpy as np  # most commands never need it

    before, after = (
        np.frombuffer(side.letters.encode(), np.uint8)[
            slice(None) if isinstance(places, range) else np.asarray(places, np.intp)
        ]
        for side, places in zip((old, new), shared_places(old.case_lists, new.case_lists), strict=True)
    )
    ran = (before != ord(_SKIPPED)) & (after != ord(_SKIPPED))
    both = [each[ran].tobytes().decode() for each in (before, after)]
    return Overlap(
        len(both[0]),
        any(letter in each for each in both for letter in _WITH_VALUES),
        _alone(old.letters, both[0]),
        _alone(new.letters, both[1]),
    )


def _alone(letters: str, shared: str) -> Alone:
    ran = len(letters) - letters.count(_SKIPPED)
    return Alone(ran - len(shared), count_failing(letters) - count_failing(shared))
