"""Taking in a line coverage report."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from django.http import HttpRequest

from changes.coverage.file_lines import FileLines
from changes.coverage.files import added_lines, files_at
from changes.coverage.paths import locate
from changes.coverage.reports import Report
from changes.diffs import read_diffs
from dashboard.coverage.assessing import compared_with, scanner_for
from dashboard.coverage.lines import Lines
from dashboard.coverage.models import LineReport
from dashboard.coverage.on_demand import assess_change, snapshot_for
from dashboard.coverage.scanner import Scanner
from dashboard.ingest.updating import fetch_branches
from dashboard.models import Change, Repository
from dashboard.on_demand.asking import NotReady, have_done
from opcheck.core.errors import BadInput
from opcheck.registry.inventory import Span

MOST_OPS_LINES = 2_000_000
"""They are stored, and a file counts for each op that has it."""

Files = Mapping[str, FileLines]


@dataclass(frozen=True)
class Accepted:
    report: LineReport
    change: Change
    matched: int
    unmatched: list[str]


def accept_lines(
    repository: Repository, sha: str, name: str, report: Report, by: str, request: HttpRequest | None = None
) -> Accepted:
    """It takes the place of the commit's earlier report of that name. For a `request`, a worker scans."""
    headed = repository.changes.filter(head__sha=sha).select_related("head").order_by("id")
    if not headed.exists():
        fetch_branches(repository)  # CI can be quicker than the schedule
    if not (changes := list(headed)):
        raise BadInput(f"{sha} is not the head of a change in {repository}.")
    scanner = scanner_for(repository)
    files, unmatched = locate(report, files_at(scanner.git, sha))
    if not files:
        raise BadInput(f"None of the report's files is in {sha[:10]}. The first is {unmatched[0][:200]!r}.")
    own = {
        op: [each for each in spans if each.path in files]
        for op, spans in snapshot_for(request, repository, sha).spans.items()
    }
    counts = (
        files[path].count_between(first, last) for spans in own.values() for path, first, last, _ in spans
    )
    if sum(counts) > MOST_OPS_LINES:
        raise BadInput(f"The report measures more than {MOST_OPS_LINES:,} lines of ops.")
    by_op = ((op, _within(spans, files)) for op, spans in own.items())
    stored, _ = LineReport.objects.update_or_create(
        commit=changes[0].head,
        name=name or report.format,
        defaults={
            "uploaded_by": by,
            "ops": {op: lines.as_json() for op, lines in by_op if lines.measured},
            "changed": {change.base: _changed(scanner, change, files).as_json() for change in changes},
        },
    )
    for change in headed.filter(assessment=None):  # whose card shows the changed lines
        with suppress(NotReady):
            have_done(request, assess_change, change.pk, wait=False)
    return Accepted(stored, changes[-1], len(files), unmatched)


def _within(spans: Sequence[Span], files: Files) -> Lines:
    return Lines.merged(Lines({path: files[path].between(first, last)}) for path, first, last, _ in spans)


def _changed(scanner: Scanner, change: Change, files: Files) -> Lines:
    if change.file_count is None:
        return Lines()
    diffs = dict(read_diffs(scanner.git, [(change.head.sha, compared_with(scanner, change))]))
    added = {
        file.path: added_lines(scanner.git, file)
        for file in diffs.get(change.head.sha, ())
        if file.path in files
    }
    return Lines(
        {path: {line: files[path][line] for line in added[path] if line in files[path]} for path in added}
    )
