"""The verdict on the head commit: a check run for an App, and a commit status for a token."""

import hashlib
import json
from typing import Any

from django.conf import settings

from bot.github import replies, transport
from bot.github.client import GitHub
from bot.manifest import CHECK_NAME
from bot.models import Conversation, Link, MergeGroup
from bot.publishing.annotations import MOST_NOTICES as MOST_NOTICES  # a released name
from bot.publishing.annotations import annotations_of
from bot.publishing.comment import compose
from bot.publishing.summary import WAITING, Summary
from bot.publishing.wording import render
from dashboard.models import PullRequest
from dashboard.models.history import UNREACHED, WARNING
from opcheck.core.verdict import Move, Verdict

NAME = CHECK_NAME
MOST_ANNOTATIONS = 50

# A check run's conclusion, and a commit status's state. No answer is never green.
_MIRRORS: dict[str, tuple[str | None, str]] = {
    Verdict.REGRESSION: ("failure", "failure"),
    Verdict.FIXED: ("success", "success"),
    Verdict.UNCHANGED: ("success", "success"),
    # A status has nothing between green and blocking the merge, so there its description must tell.
    Move.RESULTS_CHANGED: ("neutral", "success"),
    WARNING: ("neutral", "success"),
    UNREACHED: ("neutral", "success"),
    Verdict.INCONCLUSIVE: ("neutral", "error"),
    Verdict.NOT_RUN: ("skipped", "success"),
    Verdict.PENDING: (None, "pending"),
    WAITING: ("action_required", "pending"),
}


def publish(conversation: Conversation, github: GitHub, summary: Summary) -> None:
    pull = summary.pull
    if not conversation.link.live:
        return
    _close_abandoned(conversation, github, pull.head_sha if pull.state == PullRequest.State.OPEN else "")
    if pull.state != PullRequest.State.OPEN or conversation.obstacle or summary.after_merge:
        return
    _write(conversation, github, summary, pull.head_sha)


def publish_queued(group: MergeGroup, github: GitHub, summary: Summary | None) -> None:
    """On a merge queue's commit. Without `summary`, no verdict is going to come."""
    if not group.conversation.link.live:
        return
    if summary:
        _write(group, github, summary, group.head_sha)
    else:
        _close_abandoned(group, github, "")


def _write(holder: Conversation | MergeGroup, github: GitHub, summary: Summary, sha: str) -> None:
    """`holder` remembers what has been written."""
    conversation = holder.conversation if isinstance(holder, MergeGroup) else holder
    page = summary.change if summary.queued and summary.change else summary.pull
    conclusion, state = _mirror(conversation.link, summary)
    title = render(conversation.link, "verdict.md", {"summary": summary})
    url = settings.OPWATCH_PUBLIC_URL + page.get_absolute_url()
    # Without the state of the review, each move of which would make a new check run.
    text = compose(conversation, summary, with_review=False) if transport.is_app() else ""
    said = [sha, summary.verdict, title, text]
    if conclusion != _MIRRORS[summary.state][0]:  # so the digests from before there was a choice still hold
        said.append(str(conclusion))
    digest = hashlib.sha256(json.dumps(said).encode()).hexdigest()[:16]
    if digest == holder.check_digest:
        return
    holder.update(check_digest="")  # unknown, should the reply be lost
    if transport.is_app():
        annotations = annotations_of(summary, conversation.link)
        output = {
            "title": title,
            "summary": text,
            "annotations": annotations[:MOST_ANNOTATIONS] if conclusion else [],
        }
        fields = {
            "name": NAME,
            "external_id": f"{conversation.number}:{digest}",
            "details_url": url,
            "output": output,
        }
        ending = (
            {"status": "completed", "conclusion": conclusion} if conclusion else {"status": "in_progress"}
        )
        written = _put_check_run(conversation, github, sha, fields | ending)
        holder.update(open_check_run=None if conclusion else [sha, written])
    else:
        status = {"state": state, "context": NAME, "description": title[:140], "target_url": url}
        github.write("POST", f"statuses/{sha}", status)
    holder.update(check_digest=digest)


def _mirror(link: Link, summary: Summary) -> tuple[str | None, str]:
    conclusion, state = _MIRRORS[summary.state]
    blocks = summary.state == Verdict.INCONCLUSIVE and link.inconclusive == Link.Inconclusive.BLOCKS
    return "action_required" if blocks else conclusion, state


def _put_check_run(conversation: Conversation, github: GitHub, sha: str, fields: dict[str, Any]) -> int:
    """A completed one is never updated, since its annotations would be added to and not replaced."""
    listed = github.get(
        f"commits/{sha}/check-runs", replies.CheckRuns, check_name=NAME, filter="all", per_page=100
    )
    ours = [each for each in listed.check_runs if each.external_id.startswith(f"{conversation.number}:")]
    latest = max(ours, key=lambda each: each.id, default=None)
    if latest and latest.external_id == fields["external_id"]:
        return latest.id
    if latest and latest.status != "completed":
        return github.write("PATCH", f"check-runs/{latest.id}", fields)
    return github.write("POST", "check-runs", fields | {"head_sha": sha})


def _close_abandoned(holder: Conversation | MergeGroup, github: GitHub, current_sha: str) -> None:
    if holder.open_check_run and holder.open_check_run[0] != current_sha:
        ended = {"status": "completed", "conclusion": "cancelled"}
        holder.update(check_digest="")
        github.write("PATCH", f"check-runs/{holder.open_check_run[1]}", ended)
        holder.update(open_check_run=None)
