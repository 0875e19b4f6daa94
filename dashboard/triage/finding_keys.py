"""The findings of a pull request's other heads, whose keys those of a new head inherit."""

from collections.abc import Iterator, Sequence

from django.db.models import Q

from changes.triage.findings import Finding
from changes.triage.keys import Version, inheriting_keys
from changes.triage.snapshot import Snapshot
from dashboard.models import Change, PullRequest
from dashboard.triage.models import Reading


def with_lasting_keys(change: Change, findings: Sequence[Finding]) -> list[Finding]:
    """A dismissal names a key, so it holds for as long as its finding keeps that key."""
    pull = change.pull_request
    if pull is None or not findings:
        return list(findings)
    return inheriting_keys(Snapshot(change.repository.git, change.head.sha), findings, _versions(pull))


def _versions(pull: PullRequest) -> Iterator[Version]:
    """The latest that has findings, and then the last in which each other dismissed finding was seen."""
    git = pull.repository.git
    # A head that two pull requests share is only one's own.
    heads = Q(change__pull_request=pull) | Q(change__in=pull.dismissals.values("change"))
    readings = Reading.objects.filter(heads).alias(current=Q(change=pull.current_id or 0))
    wanted = set(pull.dismissals.values_list("key", flat=True))
    is_first = True
    for reading in readings.select_related("change__head").order_by("-current", "-change").iterator(20):
        findings = reading.findings
        keys = {each.key for each in findings}
        if keys and (is_first or keys & wanted):
            yield Snapshot(git, reading.change.head.sha), findings
            is_first, wanted = False, wanted - keys
            if not wanted:
                return
