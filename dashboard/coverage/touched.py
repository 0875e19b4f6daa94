"""The ops that a change touches, for deciding what runs and in which order."""

from dataclasses import dataclass

from changes.git import GitError
from dashboard.models import Change


@dataclass(frozen=True)
class Touched:
    ops: tuple[str, ...] = ()
    """By the framework's names."""
    checked: tuple[str, ...] = ()
    """opcheck's ops that cover some of them."""
    shared: bool = True
    """It touches code that any op may depend on, or there is no telling."""


def touched_by(change: Change) -> Touched:
    """The first call may scan the repository for some seconds, so keep it out of transactions."""
    from dashboard.coverage.assessing import assessment_of  # the scan's libraries are slow to import

    try:
        assessment = assessment_of(change)
    except GitError:
        return Touched()
    ops = list(assessment.ops.all())
    checked = {name for each in ops for name in each.checked_by}
    return Touched(tuple(each.op for each in ops), tuple(sorted(checked)), assessment.shared)
