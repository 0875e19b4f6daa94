"""A pull request's other check runs and commit statuses, beside those of its base."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from bot.github import replies
from bot.github.client import PAGE_SIZE, GitHub
from bot.github.errors import GitHubError
from bot.manifest import CHECK_NAME
from bot.models import Conversation
from changes.reviews.checks import Mark, Marked, Reported, Result, mark_checks
from dashboard.models import Placement, PullRequest
from dashboard.triage.review_status import note_standing

MOST_PAGES = 10
_REFUSED = "refused"
"""In place of an ETag. Asking again would cost a request at every poll, so that waits for the next head."""

_RESULTS = {
    **dict.fromkeys(("success", "neutral", "skipped"), Result.PASSED),
    **dict.fromkeys(("failure", "error", "timed_out", "startup_failure"), Result.FAILED),
    **dict.fromkeys(("action_required", "waiting"), Result.HELD),
    **dict.fromkeys(("cancelled", "stale"), Result.CANCELLED),
}


def refresh(conversation: Conversation, pull: PullRequest, github: GitHub) -> None:
    marked = read(conversation, pull, github)
    note_standing(pull, checks=[asdict(each) for each in marked], checked_sha=pull.head_sha)


def read(conversation: Conversation, pull: PullRequest, github: GitHub) -> list[Marked]:
    """Costs no rate limit where nothing has changed. The base is asked only to explain a failure."""
    reader = _Reader(github, conversation.ci_pages)
    marked: list[Marked] = []
    if pull.state == PullRequest.State.OPEN:
        gates = pull.repository.config.triage.gates
        head = reader.reported(pull.head_sha)
        base: list[Reported] = []
        marked = mark_checks(head, base, gates)
        for sha in _bases(pull):
            if any(each.mark == Mark.NEW for each in marked):
                base += reader.reported(sha)
                marked = mark_checks(head, base, gates)
    conversation.update(ci_pages=reader.pages)
    return marked


def _bases(pull: PullRequest) -> list[str]:
    """The merge base, and the branch as of the push: CI often tests the head merged into that."""
    if pull.current is None:
        return []
    steps = Placement.objects.filter(branch__repository=pull.repository_id, branch__name=pull.base_branch)
    tip = steps.filter(change__lt=pull.current.pk).order_by("-position")[:1]
    return list(dict.fromkeys([pull.current.base, *tip.values_list("change__head__sha", flat=True)]))


class _Reader:
    def __init__(self, github: GitHub, known: dict[str, Any]) -> None:
        self._github = github
        self._known = known
        self.pages: dict[str, Any] = {}

    def reported(self, sha: str) -> list[Reported]:
        """The latest of each name."""
        rows = sorted(self._rows(f"commits/{sha}/check-runs")) + sorted(self._rows(f"commits/{sha}/status"))
        return list({name: Reported(name, *rest) for _, name, *rest in rows if name != CHECK_NAME}.values())

    def _rows(self, path: str) -> Iterator[list[Any]]:
        for number in range(1, MOST_PAGES + 1):
            etag, rows = self._known.get(f"{path} {number}", ("", []))
            try:
                query = {"per_page": PAGE_SIZE, "page": number}
                fresh = etag != _REFUSED and self._github.if_changed(path, replies.Results, etag, **query)
            except GitHubError as error:
                if error.status not in (403, 404, 422):  # the App may lack the permission for statuses
                    raise
                fresh = replies.Results(), _REFUSED
            if fresh:
                etag, rows = fresh[1], _as_rows(fresh[0])
            self.pages[f"{path} {number}"] = [etag, rows]
            yield from rows
            if len(rows) < PAGE_SIZE:
                return


def _as_rows(results: replies.Results) -> list[list[Any]]:
    said = [
        (run.id, run.name, run.conclusion or run.status, run.output.title, run.html_url or run.details_url)
        for run in results.check_runs
    ]
    said += [
        (each.id, each.context, each.state, each.description, each.target_url) for each in results.statuses
    ]
    return [
        [key, name[:200], _RESULTS.get(state, Result.RUNNING), summary[:200], _if_web(url)]
        for key, name, state, summary, url in said
    ]


def _if_web(url: str) -> str:
    return url if url.startswith(("https://", "http://")) and len(url) <= 2000 else ""
