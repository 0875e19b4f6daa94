"""What a change did to the cases: two reports in, a verdict out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from fnmatch import fnmatchcase

from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.sketch import drift

NO_VALUES = "No case gave values to compare."
GIVEN_UP = "Not run:"
"""Opens the message of a case that was skipped because its op kept hanging."""


class Verdict(StrEnum):
    REGRESSION = "regression"
    FIXED = "fixed"
    UNCHANGED = "unchanged"
    INCONCLUSIVE = "inconclusive"
    PENDING = "pending"
    NOT_RUN = "not_run"


class Move(StrEnum):
    """What happened to one case between the baseline and the head."""

    REGRESSED = "regressed"
    FIXED = "fixed"
    FLAKY = "flaky"
    MUTED = "muted"
    ALREADY_FAILING = "already_failing"
    NEWLY_SUPPORTED = "newly_supported"
    MORE_PRECISE = "more_precise"
    RESULTS_CHANGED = "results_changed"
    BITS_CHANGED = "bits_changed"


@dataclass(frozen=True)
class MovedCase:
    move: Move
    before: CaseResult
    after: CaseResult
    note: str = ""

    @property
    def id(self) -> str:
        return self.after.id

    @property
    def drift(self) -> float:
        """How far a recorded call's result moved, as a share of it."""
        return drift(self.before.sketch, self.after.sketch)


@dataclass(frozen=True)
class Comparison:
    """`obstacle` says why the two sides could not be compared."""

    cases: tuple[MovedCase, ...] = ()
    broke_import: bool = False
    obstacle: str = ""

    def ids(self, move: Move) -> list[str]:
        return [case.id for case in self.cases if case.move is move]

    @property
    def verdict(self) -> Verdict:
        if self.broke_import or self.ids(Move.REGRESSED):
            return Verdict.REGRESSION
        if self.obstacle:
            return Verdict.INCONCLUSIVE
        return Verdict.FIXED if self.ids(Move.FIXED) else Verdict.UNCHANGED


def got_worse(before: Status, after: Status) -> bool:
    if before.works:
        lost_precision = before is Status.PASS and after is Status.IMPRECISE
        return lost_precision or after.fails or after is Status.UNSUPPORTED
    if before in (Status.WRONG, Status.ERROR):
        return after in (Status.CRASH, Status.TIMEOUT)  # these take the caller's process with them
    return before is Status.UNSUPPORTED and after.fails


def got_fixed(before: Status, after: Status) -> bool:
    # Withdrawing a wrong kernel counts: the case failed, and no longer does.
    return before.fails and (after.works or after is Status.UNSUPPORTED)


def move_of(before: CaseResult, after: CaseResult) -> Move | None:
    old, new = before.status, after.status
    if got_worse(old, new):
        return Move.REGRESSED
    if got_fixed(old, new):
        return Move.FIXED
    if old.fails and new.fails:
        return Move.ALREADY_FAILING
    if old is Status.UNSUPPORTED and new.works:
        return Move.NEWLY_SUPPORTED
    if old.works and new.works and drift(before.sketch, after.sketch):
        return Move.RESULTS_CHANGED
    if old is Status.IMPRECISE and new is Status.PASS:
        return Move.MORE_PRECISE
    if old.works and new.works and before.digest and after.digest and before.digest != after.digest:
        return Move.BITS_CHANGED
    return None


def compare(base: Report, head: Report) -> Comparison:
    """Judge `head` against `base` on the cases that both hold, taking each result at its word."""
    if base.import_error:
        if head.import_error:
            return Comparison(obstacle="The framework does not import, and did not before this change.")
        return Comparison(obstacle="The framework does not import at the baseline.")
    if head.import_error:
        return Comparison(broke_import=True)

    before = {case.id: case for case in base.cases}
    pairs = [(before[case.id], case) for case in head.cases if case.id in before]
    moved = tuple(MovedCase(move, old, new) for old, new in pairs if (move := move_of(old, new)))
    # A missing compiler or driver fails every case on both sides alike, which must not read as green.
    compared = {new.op for old, new in pairs if old.status is not Status.SKIPPED and _gave_values(new)}
    if not compared:
        return Comparison(moved, obstacle=NO_VALUES)
    if compared <= set(head.inherited):
        return Comparison(moved, obstacle="Only inherited ops gave values: none of the library ran.")
    return Comparison(moved)


def mute(comparison: Comparison, notes: Mapping[str, str]) -> Comparison:
    """Take the blame off the regressed cases whose id matches one of the glob patterns in `notes`."""

    def muted(case: MovedCase) -> MovedCase:
        matched = [note for pattern, note in notes.items() if fnmatchcase(case.id, pattern)]
        return replace(case, move=Move.MUTED, note=matched[0]) if matched else case

    cases = (muted(case) if case.move is Move.REGRESSED else case for case in comparison.cases)
    return replace(comparison, cases=tuple(cases))


def _gave_values(case: CaseResult) -> bool:
    return case.status.works or case.status is Status.WRONG
