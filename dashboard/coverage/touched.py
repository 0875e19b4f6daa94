"""The ops that a change touches, for deciding what runs and in which order."""

from dataclasses import dataclass

from changes.git import GitError
from dashboard.coverage.models import TouchedOp
from dashboard.models import Change, Commit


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


def checked_ops_at(head: Commit) -> tuple[str, ...]:
    """opcheck's ops that cover what a change to this head touches, as far as that is stored already."""
    listed = TouchedOp.objects.filter(assessment__change__head=head).values_list("checked_by", flat=True)
    return tuple(sorted({name for names in listed for name in names}))
