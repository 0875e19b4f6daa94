"""A pull request's other check runs and commit statuses, beside those of its base."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cache
from typing import Any

from django.utils import timezone

from bot.github import replies
from bot.github.client import PAGE_SIZE, GitHub
from bot.github.errors import GitHubError
from bot.manifest import CHECK_NAME
from bot.models import Conversation
from bot.sync import mergeability
from bot.sync.allowances import OTHER_CI, Allowance
from changes.reviews.attempts import Attempt, latest_attempts
from changes.reviews.checks import Mark, Marked, Reported, Result, mark_checks
from dashboard.models import Placement, PullRequest
from dashboard.triage.models import Standing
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


def result_of(state: str) -> Result:
    """`state` is a commit status's, or a check run's conclusion or status."""
    return _RESULTS.get(state, Result.RUNNING)


def refresh(conversation: Conversation, pull: PullRequest, github: GitHub) -> None:
    marked = read(conversation, pull, github)
    checks = [asdict(each) for each in marked]
    before = Standing.objects.filter(pk=pull.pk).first()
    if not before or (before.checks, before.checked_sha) != (checks, pull.head_sha):
        note_standing(pull, checks=checks, checked_sha=pull.head_sha)
        conversation.update(ci_moved_at=timezone.now())
        # GitHub also says "blocked" while required checks run, and sends no word when that ends.
        if before and before.blocked and marked and all(each.mark == Mark.PASSED for each in marked):
            mergeability.ask_again(conversation)


def read(
    conversation: Conversation, pull: PullRequest, github: GitHub, if_in_vain: Allowance = OTHER_CI
) -> list[Marked]:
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
                failing = {each.name for each in base if each.result == Result.FAILED}
                base += (each for each in reader.reported(sha) if each.name not in failing)
                marked = mark_checks(head, base, gates)
    (OTHER_CI if reader.found_news else if_in_vain).charge(conversation.link, reader.charged)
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
        self.charged = 0
        self.found_news = False

    def reported(self, sha: str) -> list[Reported]:
        @cache
        def suites() -> dict[int, float | None]:
            return {row[0]: row[1] for row in self._rows(f"commits/{sha}/check-suites")}

        def latest(kind: str) -> list[Reported]:
            rows = self._rows(f"commits/{sha}/{kind}")
            attempts = [Attempt(key, Reported(*said), *rest) for key, said, *rest in rows]
            return latest_attempts(attempts, lambda suite: suites().get(suite))

        return [each for each in latest("check-runs") + latest("status") if each.name != CHECK_NAME]

    def _rows(self, path: str) -> Iterator[list[Any]]:
        for number in range(1, MOST_PAGES + 1):
            key = f"{path}?page={number}"
            etag, rows = self._known.get(key, ("", []))
            try:
                query = {"per_page": PAGE_SIZE, "page": number}
                fresh = etag != _REFUSED and self._github.if_changed(path, replies.Results, etag, **query)
            except GitHubError as error:
                if error.status not in (403, 404, 422):  # the App may lack the permission for statuses
                    raise
                fresh = replies.Results(), _REFUSED
            if fresh:
                before, etag, rows = rows, fresh[1], _as_rows(fresh[0])
                self.charged += 1
                self.found_news |= key in self._known and rows != before
            self.pages[key] = [etag, rows]
            yield from rows
            if len(rows) < PAGE_SIZE:
                return


def _as_rows(results: replies.Results) -> list[list[Any]]:
    rows: list[list[Any]] = [
        [
            run.id,
            _said(run.name, run.conclusion or run.status, run.output.title, run.html_url or run.details_url),
            run.check_suite.id if run.check_suite else 0,
            run.completed_at and run.completed_at.timestamp(),
        ]
        for run in results.check_runs
    ]
    rows += (
        [each.id, _said(each.context, each.state, each.description, each.target_url)]
        for each in results.statuses
    )
    rows += ([each.id, each.created_at and each.created_at.timestamp()] for each in results.check_suites)
    return rows


def _said(name: str, state: str, summary: str, url: str) -> list[str]:
    is_web = url.startswith(("https://", "http://")) and len(url) <= 2000
    return [name[:200], result_of(state), summary[:200], url if is_web else ""]
