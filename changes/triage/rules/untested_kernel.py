"""A kernel gains a dtype or a backend with no test for it. The registry's scan says which."""

from collections import defaultdict
from collections.abc import Iterator

from changes.triage.change import Change
from changes.triage.findings import Finding, Untested
from changes.triage.later import Later
from changes.triage.wording import listed, quoted

RULE = "untested-kernel"


def find(change: Change) -> Iterator[Finding]:
    """One for each op: its backends, its dtypes and its gradient are mended by one test."""
    edited = {file.path for file in change.listed}
    by_op: dict[str, list[Untested]] = defaultdict(list)
    for cell in sorted(change.untested, key=lambda cell: (cell.path not in edited, cell)):
        by_op[cell.op].append(cell)
    for op, cells in by_op.items():
        kernels = listed(sorted({cell.kernel for cell in cells}), 2)
        backend = cells[0].backend
        dtypes = listed(sorted({cell.dtype for cell in cells if cell.backend == backend}), 4)
        subject = " ".join([op, *sorted({f"{cell.backend}/{cell.dtype}" for cell in cells})])
        yield Finding(
            RULE,
            cells[0].path,
            cells[0].line,
            f"{kernels} gains {dtypes} on {quoted(backend)}, which no test of {quoted(op)} covers. Add one.",
            f"{kernels} 在 {quoted(backend)} 上新增了 {dtypes}，但没有单测覆盖。请补充单测。",
            subject[:400],
            48,
        )


def stands(finding: Finding, later: Later) -> bool:
    op, *cells = finding.subject.split(" ")
    return later.untested is None or any(
        cell.op == op and f"{cell.backend}/{cell.dtype}" in cells for cell in later.untested
    )
