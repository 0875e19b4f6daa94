"""Which of a change's findings still want attention."""

from changes.triage.findings import Finding
from dashboard.models import PullRequest, Repository
from dashboard.triage.models import Dismissal, Reading


def sift(
    reading: Reading | None, repository: Repository, pull: PullRequest | None
) -> tuple[list[Finding], list[tuple[Finding, Dismissal]]]:
    """Those that stand, and those that were dismissed. A rule that was since turned off has neither."""
    rules = repository.config.triage.rules_on
    found = [each for each in reading.findings if each.rule in rules] if reading else []
    dismissals = {each.key: each for each in pull.dismissals.all()} if pull and found else {}
    return (
        [each for each in found if each.key not in dismissals],
        [(each, dismissals[each.key]) for each in found if each.key in dismissals],
    )
