"""The ops that a change touches, for deciding what runs and in which order."""

from dataclasses import dataclass

from changes.git import GitError
from dashboard.coverage.models import Assessment, TouchedOp
from dashboard.models import Change, Commit


@dataclass(frozen=True)
class Touched:
    ops: tuple[str, ...] = ()
    """By the framework's names."""
    checked: tuple[str, ...] = ()
    """opcheck's ops that cover some of them."""
    shared: bool = True
    """It touches code that any op may depend on, or there is no telling."""
    functions: tuple[str, ...] = ()
    """The other public functions that it edits, by their files."""

    @property
    def names(self) -> tuple[str, ...]:
        """All that `apis_touched` should be given."""
        return self.ops + self.functions


def touched_by(change: Change) -> Touched:
    """The first call may scan the repository for some seconds, so keep it out of transactions."""
    from dashboard.coverage.assessing import assessment_of  # the scan's libraries are slow to import

    try:
        assessment = assessment_of(change)
    except GitError:
        return Touched()
    ops = list(assessment.ops.all())
    checked = {name for each in ops for name in each.checked_by}
    return Touched(
        tuple(each.op for each in ops), tuple(sorted(checked)), assessment.shared, tuple(assessment.functions)
    )


def checked_ops_at(head: Commit) -> tuple[str, ...]:
    """opcheck's ops that cover what a change to this head touches, as far as that is stored already."""
    listed = TouchedOp.objects.filter(assessment__change__head=head).values_list("checked_by", flat=True)
    return tuple(sorted({name for names in listed for name in names}))


def touched_names_at(head: Commit) -> set[str]:
    """`Touched.names` of the changes to this head, as far as that is stored already."""
    rows = Assessment.objects.filter(change__head=head).values_list("ops__op", "functions")
    return {name for op, functions in rows for name in (op, *functions) if name}
