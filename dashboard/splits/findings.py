"""Which part a finding is in."""

from collections import defaultdict
from collections.abc import Sequence

from changes.split.plans import Plan
from changes.triage.findings import Finding
from dashboard.splits.models import Part


def findings_in(part: Part, findings: Sequence[Finding]) -> list[Finding]:
    """Where a file is cut over several parts, a finding goes with the nearest hunk."""
    paths = {file["path"] for file in part.files}
    spans = defaultdict(list)
    for number, planned in enumerate(Plan.from_json(part.split.plan).parts if part.split.plan else (), 1):
        for unit in planned.units:
            if unit.hunk and unit.path in paths:
                spans[unit.path].append((unit.hunk.new_start + 1, unit.hunk.new_stop, number))

    def home(finding: Finding) -> int:
        distances = (
            (max(first - finding.line, finding.line - last, 0), at) for first, last, at in spans[finding.path]
        )
        return min(distances, default=(0, part.number))[1]

    return [finding for finding in findings if finding.path in paths and home(finding) == part.number]
