"""Recording a follow-up, with its thread, its lines, and the finding behind it."""

from collections.abc import Sequence
from dataclasses import asdict

from changes.git import GitError
from changes.reviews.matching import finding_behind
from changes.reviews.remarks import Said
from changes.reviews.spans import Span, carried, hunks_between
from changes.triage.findings import Finding
from dashboard.models import Change, PullRequest
from dashboard.triage.models import FollowUp
from dashboard.triage.reading import try_reading
from dashboard.triage.reviewing import version_at

LONGEST_TEXT = 500
LONGEST_REMARK = 2000
MOST_REMARKS = 10
_LINES_SHOWN_ABOVE = 3
"""GitHub shows a comment on one line under these too, and people mean any of them."""


def record_followup(pull: PullRequest, promise: Said, text: str, said: Sequence[Said]) -> None:
    earlier = [
        each for each in said if promise.thread and each.thread == promise.thread and each.at <= promise.at
    ]
    thread = sorted(earlier, key=lambda each: each.at) or [promise]
    start = thread[0]
    followup = FollowUp(
        pull=pull,
        anchor=promise.anchor,
        author=promise.author,
        text=text[:LONGEST_TEXT],
        thread=[
            {"author": each.author, "body": each.body[:LONGEST_REMARK]}
            for each in (start, *thread[1:][1 - MOST_REMARKS :])
        ],
        made_at=promise.at,
        path=start.path,
    )
    if start.span and (version := version_at(pull, start.sha)):
        followup.sha = version.base if start.on_old_lines else version.head
        followup.first_line, followup.last_line = start.span
    change = pull.current or pull.landing
    if change and (finding := _behind(followup, change, " ".join(each.body for each in thread))):
        followup.finding, followup.found_at = asdict(finding), change.head.sha
        if followup.span is None:
            followup.sha, followup.path = change.head.sha, finding.path
            followup.first_line = followup.last_line = finding.line
    FollowUp.objects.bulk_create([followup], ignore_conflicts=True)


def _behind(followup: FollowUp, change: Change, talk: str) -> Finding | None:
    reading = try_reading(change)
    findings = [each for each in reading.findings if each.path] if reading else []
    return finding_behind(findings, talk, followup.path, _lines_at(followup, change))


def _lines_at(followup: FollowUp, change: Change) -> Span | None:
    if (span := followup.span) is None:
        return None
    try:
        then, now = (f"{sha}:{followup.path}" for sha in (followup.sha, change.head.sha))
        lines = carried(span, hunks_between(change.repository.git, then, now))
    except GitError:
        return None
    return Span(lines.first - _LINES_SHOWN_ABOVE, lines.last) if lines and span.first == span.last else lines
