"""What a run of the suite found."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from opcheck.core.selection import Selection
from opcheck.core.sketch import Sketch
from opcheck.core.trace import Footprint, Trace


class Status(StrEnum):
    PASS = "pass"
    IMPRECISE = "imprecise"
    WRONG = "wrong"
    ERROR = "error"
    CRASH = "crash"
    TIMEOUT = "timeout"
    UNSUPPORTED = "unsupported"
    SKIPPED = "skipped"

    @cached_property
    def works(self) -> bool:
        return self in (Status.PASS, Status.IMPRECISE)

    @cached_property
    def fails(self) -> bool:
        return self in (Status.WRONG, Status.ERROR, Status.CRASH, Status.TIMEOUT)

    @property
    def severity(self) -> int:
        """Orders the outcomes of one case: a failure says the most, and a skip nothing."""
        return (
            4
            if self.fails
            else (Status.SKIPPED, Status.PASS, Status.IMPRECISE, Status.UNSUPPORTED).index(self)
        )


@dataclass(frozen=True)
class Mismatch:
    """The element that is furthest beyond its bound, and how many of the output's elements are off."""

    output: str
    shape: tuple[int, ...]
    index: tuple[int, ...]
    expected: float
    got: float
    error: float
    bound: float
    count: int


@dataclass(frozen=True)
class CaseResult:
    """One case. When it was repeated, `outcomes` has every status and the other fields tell of the worst."""

    id: str
    """It reads `op/direction/dtype/name`."""
    status: Status
    """`pass`, `imprecise`, `wrong`, `error`, `crash`, `timeout`, `unsupported` or `skipped`."""
    message: str = ""
    """What went wrong, in words."""
    mismatch: Mismatch | None = None
    """The element furthest beyond its bound: `output`, `shape`, `index`, `expected`, `got`, `error` and
    `bound`, and the `count` that are off. JSON has `"nan"`, `"inf"` and `"-inf"` as strings.
    """
    digest: str = ""
    """Of the outputs' bits, so that a change shows while the case still passes."""
    seconds: float = 0.0
    """How long it took."""
    outcomes: tuple[Status, ...] = ()
    """The status of each repeat."""
    error_ratio: float | None = None
    """The largest error over its bound, where the outputs are within theirs and need not be exact."""
    judged_on: str = ""
    """The GPU on which the reference kernels judged its values. Empty where they did not."""
    same_as: str = ""
    """For a find of the fuzzer, a known case that fails in the same way."""
    sketch: Sketch | None = None
    """Of a recorded call's result, which no oracle vouches for."""
    footprint: Footprint | None = None
    """Only on its way from a session to the report, whose trace sums these up."""

    @property
    def op(self) -> str:
        return self.id.partition("/")[0]


@dataclass(frozen=True)
class Report:
    """`import_error` is set, and there are no cases, when the framework did not load."""

    cases: tuple[CaseResult, ...] = ()
    """One result for each case."""
    import_error: str = ""
    """Why the framework did not load. Its last line is the cause."""
    target: str = ""
    """The adapter's name."""
    device: str = ""
    """Where the framework ran."""
    mode: str = ""
    """Such as `eager`."""
    suite: str = ""
    """A digest of the sources that decide a result."""
    selection: Selection = field(default_factory=Selection)
    """Which cases were asked for: `tier`, `keyword`, `ids`, `ops`, `repeats`, `seed` and `basic_calls`."""
    framework_version: str = ""
    """Of what was imported."""
    framework_path: str = ""
    """Where it was imported from."""
    seconds: float = 0.0
    """How long the run took."""
    inherited: tuple[str, ...] = ()
    """The ops that ran an extended target's own code, and none of the library under test."""
    drawn: int = 0
    """In a report of the fuzzer, which holds only its finds, how many drawn cases were judged."""
    trace: Trace | None = None
    """Which cases reached the lines and kernels that the run was asked to watch, if any."""

    @property
    def judged_by_kernels(self) -> dict[str, int]:
        """How many cases the reference kernels judged, by GPU."""
        return dict(Counter(case.judged_on for case in self.cases if case.judged_on))
