"""Which ops a check runs, and why those."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from changes.diffs import read_diff
from dashboard.coverage.assessing import assessment_of, scanner_for
from dashboard.models import Change, Recording
from opcheck.registry.impact import checked_with_apis
from opcheck.registry.inventory import INERT, TESTS
from opcheck.registry.recorded import RecordedApis
from opwatch.checking.shared_code import edited_outside


class Why(StrEnum):
    TOUCHED = "touched"
    SHARED = "shared"
    UNCHECKED = "unchecked"
    """No case is for what it touches. The other ops show at least that the framework still works."""
    NO_SOURCE = "no_source"
    ALL = "all"
    NAMED = "named"


@dataclass(frozen=True)
class Scope:
    why: Why
    ops: tuple[str, ...] = ()
    """Empty where the change does not narrow them."""
    shared_files: tuple[str, ...] = ()
    """Where they can be told."""
    lacks_cases: bool = False
    """Something that it touches has none."""

    @property
    def wants_calls(self) -> bool:
        """Recording takes minutes, so an edit of declared ops alone does without."""
        return self.lacks_cases or self.why in (Why.SHARED, Why.UNCHECKED, Why.ALL)


def scope_of_change(
    change: Change, variants: Collection[str], own_files: Collection[str], recording: Recording | None = None
) -> Scope:
    repository, assessment = change.repository, assessment_of(change)
    allowed = [repository.config.variants[name].ops for name in variants]
    declared = {
        each.op: [op for op in each.checked_by if any(not ops or op in ops for ops in allowed)]
        for each in assessment.ops.all()
    }
    reaching = RecordedApis(recording.calls if recording else ()).reaching
    cases = {
        name: checked_by
        for name, checked_by in checked_with_apis(declared, assessment.functions, reaching).items()
        if checked_by
    }
    touched = tuple(sorted({op for checked_by in cases.values() for op in checked_by}))

    files = read_diff(repository.git, change.base, change.head.sha)
    paths = {path for file in files for path in (file.path, file.old_path) if path}.difference(own_files)
    source = {path for path in paths if not (INERT.search(path) or TESTS.search(path))}
    if not (source or assessment.problem):
        return Scope(Why.NO_SOURCE)
    if assessment.shared:
        scanner = scanner_for(repository)
        if assessment.problem or scanner.inventory(change.head.sha).scanner:
            return Scope(Why.SHARED)
        if shared := edited_outside(scanner, change.base, change.head.sha, source, cases):
            return Scope(Why.SHARED, shared_files=tuple(shared))
    if not touched:
        return Scope(Why.UNCHECKED)
    return Scope(Why.TOUCHED, touched, lacks_cases=not cases.keys() >= declared.keys())
