"""A repository's own ops. The server never imports an op file, so it learns their names from reports."""

from dashboard.coverage.models import ReportedOp
from dashboard.models import Change, OpSummary, Repository
from opcheck.registry.cells import LONGEST_NAME

MOST_OPS = 2000
"""Of one repository. A report comes from a process that ran a stranger's code."""


def reported_ops(repository: Repository) -> set[str]:
    return set(ReportedOp.objects.filter(repository=repository).values_list("op", flat=True))


def note_reported_ops(change: Change) -> None:
    """Those in the results of a change's checks."""
    from opcheck.ops import OPS  # loads NumPy, which most commands never need

    ran = OpSummary.objects.filter(run__in=change.checks.values("head__run")).values_list("op", flat=True)
    unknown = set(ran).difference(op.name for op in OPS)
    if names := {op for op in unknown if op.isidentifier() and len(op) <= LONGEST_NAME}:
        known = reported_ops(change.repository)
        new = sorted(names - known)[: max(0, MOST_OPS - len(known))]
        rows = (ReportedOp(repository_id=change.repository_id, op=op) for op in new)
        ReportedOp.objects.bulk_create(rows, ignore_conflicts=True)
