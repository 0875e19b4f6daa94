"""What a change did to the cases: two reports in, a verdict out."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from fnmatch import fnmatchcase

from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.sketch import drift

NO_VALUES = "No case gave values to compare."
GIVEN_UP = "Not run:"
"""Opens the message of a case that was skipped because its op kept hanging."""
ERROR_GROWTH = 100
"""A wrong result whose error grows this many times over is named."""
_NAMED = 3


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
    NOT_CHECKED = "not_checked"
    FAILS_OTHERWISE = "fails_otherwise"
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
    suspect: bool = False
    """It blames nobody, and yet the change may have made it worse."""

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
    mended_import: bool = False
    remark: str = ""

    def ids(self, move: Move) -> list[str]:
        return [case.id for case in self.cases if case.move is move]

    @property
    def verdict(self) -> Verdict:
        if self.broke_import or self.ids(Move.REGRESSED):
            return Verdict.REGRESSION
        if self.obstacle or self.ids(Move.NOT_CHECKED):
            return Verdict.INCONCLUSIVE
        return Verdict.FIXED if self.mended_import or self.ids(Move.FIXED) else Verdict.UNCHANGED

    @property
    def reason(self) -> str:
        """What there is to say of the verdict beyond its cases."""
        if self.broke_import:
            return f"The framework no longer imports. {self.remark}".strip()
        said = [self.obstacle, "The framework imports again." * self.mended_import]
        if unchecked := [case for case in self.cases if case.move is Move.NOT_CHECKED]:
            ops = _named(case.after.op for case in unchecked)
            said.append(f"{ops}: not checked in {len(unchecked):,} case{'s' * (len(unchecked) > 1)}.")
            said.append(unchecked[0].note)
        return " ".join(filter(None, [*said, self.remark]))

    @property
    def warning(self) -> str:
        """Why a green verdict is not a plain one."""
        suspects = _named(case.id for case in self.cases if case.suspect)
        return suspects and f"Not blamed, but it may have made these worse: {suspects}."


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


def moved_case(before: CaseResult, after: CaseResult) -> MovedCase | None:
    """`move_of`, and what only matters between a change and its baseline."""
    old, new, move = before.status, after.status, move_of(before, after)
    if old.works and new is Status.SKIPPED:
        return MovedCase(Move.NOT_CHECKED, before, after, after.message.strip().rpartition("\n")[2][:300])
    if was_given_up(before) and new.fails and new is not Status.TIMEOUT:
        return MovedCase(Move.NOT_CHECKED, before, after, "It was not run at the baseline.")
    if move is Move.ALREADY_FAILING and old is not new:
        return MovedCase(Move.FAILS_OTHERWISE, before, after, suspect=old in (Status.WRONG, Status.ERROR))
    if move is Move.ALREADY_FAILING and (growth := _growth(before, after)):
        return MovedCase(Move.FAILS_OTHERWISE, before, after, growth, suspect=True)
    return MovedCase(move, before, after) if move else None


def was_given_up(case: CaseResult) -> bool:
    return case.status is Status.SKIPPED and case.message.startswith(GIVEN_UP)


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
    moved = tuple(filter(None, (moved_case(old, new) for old, new in pairs)))
    # A missing compiler or driver fails every case on both sides alike, which must not read as green.
    compared = {new.op for old, new in pairs if old.status is not Status.SKIPPED and _gave_values(new)}
    if not compared:
        return Comparison(moved, obstacle=NO_VALUES)
    if compared <= set(head.inherited):
        return Comparison(moved, obstacle="Only inherited ops gave values: none of the library ran.")
    told = {case.op for case in head.cases if not was_given_up(case)} | {case.after.op for case in moved}
    if untried := _named(case.op for case in head.cases if case.op not in told):
        return Comparison(moved, obstacle=f"{untried}: not checked, as one op after another kept hanging.")
    return Comparison(moved)


def mute(comparison: Comparison, notes: Mapping[str, str]) -> Comparison:
    """Take the blame off the regressed cases whose id matches one of the glob patterns in `notes`."""

    def counts_against(case: MovedCase) -> bool:
        return case.move is Move.REGRESSED or (case.move is Move.NOT_CHECKED and was_given_up(case.after))

    def muted(case: MovedCase) -> MovedCase:
        matched = [note for pattern, note in notes.items() if fnmatchcase(case.id, pattern)]
        if matched and counts_against(case):
            return replace(case, move=Move.MUTED, note=matched[0])
        return replace(case, suspect=False) if matched else case

    return replace(comparison, cases=tuple(map(muted, comparison.cases))) if notes else comparison


def credit_restored(comparison: Comparison, dropped: Collection[str]) -> Comparison:
    """Support for a case is a fix where an earlier change was blamed for dropping it."""
    cases = (
        replace(case, move=Move.FIXED, note="An earlier change had dropped it.")
        if case.move is Move.NEWLY_SUPPORTED and case.id in dropped
        else case
        for case in comparison.cases
    )
    return replace(comparison, cases=tuple(cases))


def _growth(before: CaseResult, after: CaseResult) -> str:
    if not (before.mismatch and after.mismatch):
        return ""
    old, new = before.mismatch.error, after.mismatch.error
    grew = 0 < old < math.inf and (math.isnan(new) or new >= ERROR_GROWTH * old)
    return f"Its error grew from {old:.3g} to {new:.3g}." if grew else ""


def _named(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _NAMED
    return ", ".join(distinct[:_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _gave_values(case: CaseResult) -> bool:
    return case.status.works or case.status is Status.WRONG
