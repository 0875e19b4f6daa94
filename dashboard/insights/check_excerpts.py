"""The few cases of a check that its pages list, stored apart, since a full tier's report has megabytes."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dashboard.insights.excerpts import StoredReport
from dashboard.insights.models import Excerpt
from dashboard.models import Attempt, Check, packed_reports
from opcheck.core.report import CaseResult, Report, Status


@dataclass(frozen=True)
class CheckExcerpt:
    row: Excerpt

    @property
    def case_count(self) -> int:
        return self.row.case_count

    @cached_property
    def head(self) -> StoredReport:
        return StoredReport(Attempt(packed_report=self.row.head, packed_index=self.row.head_index))

    @cached_property
    def base(self) -> StoredReport:
        """Statuses alone."""
        return StoredReport(Attempt(packed_report=self.row.base, packed_index=self.row.base_index))


def excerpt_of(check: Check) -> CheckExcerpt | None:
    """None until the check's present results have been read."""
    row = getattr(check, "excerpt", None)
    return CheckExcerpt(row) if row and row.source == source_of(check) else None


def source_of(check: Check) -> str:
    """Changes whenever the check's results do."""
    made_from = (
        check.base_id,
        check.head_id,
        check.timed_id,
        check.inferred_from,
        sorted(check.counts.items()),
    )
    return hashlib.sha256(repr(made_from).encode()).hexdigest()[:32]


def store_excerpt(check: Check) -> None:
    source = source_of(check)
    if Excerpt.objects.filter(of=check, source=source).exists():
        return
    moves = {id: sides for id, *sides in check.moves.values_list("case_id", "before", "after")}
    if not (check.head and (report := check.head.abridged({id.partition("/")[0] for id in moves}))):
        return
    baseline = (check.base and check.base.abridged()) or Report()
    count = len(check.head.outline.statuses if check.head.outline else report.cases)
    fields = {"source": source, "case_count": count, **packed_excerpt(baseline, report, moves)}
    Excerpt.objects.bulk_create(
        [Excerpt(of=check, **fields)], update_conflicts=True, unique_fields=["of"], update_fields=list(fields)
    )


def packed_excerpt(baseline: Report, report: Report, moves: Mapping[str, Sequence[str]]) -> dict[str, bytes]:
    """`moves` gives the statuses before and after, by case."""
    failed = {case.id: case.status for case in baseline.cases if case.status.fails}
    # Whether a dtype was added or dropped depends on its other cases too.
    dtypes = {id.rpartition("/")[0] for id, sides in moves.items() if Status.UNSUPPORTED in sides}
    kept = tuple(
        case
        for case in report.cases
        if case.id in moves
        or (case.id in failed and case.status.fails)
        or case.id.rpartition("/")[0] in dtypes
    )
    head, head_index = packed_reports.pack(replace(report, cases=kept))
    before = tuple(CaseResult(case.id, failed[case.id]) for case in kept if case.id in failed)
    base, base_index = packed_reports.pack(Report(before))
    return {"head": head, "head_index": head_index.pack(), "base": base, "base_index": base_index.pack()}
