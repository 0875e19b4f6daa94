"""What a check found, in the bot's words and in the keys of `verify`."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from django.conf import settings

from bot.models import Conversation, Link
from bot.publishing.annotations import annotations_of
from bot.publishing.comment import MARKER, compose
from bot.publishing.summary import summarise
from bot.publishing.wording import render
from dashboard.judging.verdicts import sum_up
from dashboard.models import Change, PullRequest, Recording
from opcheck.core.selection import is_api
from opcheck.core.verdict import Verdict
from opwatch.checking.request import Request
from opwatch.checking.scope import Scope
from opwatch.judged import Judged, read_verdict

LOG_LINES = 30


@dataclass(frozen=True)
class Outcome:
    judged: Judged
    state: str
    """What a page would draw: a verdict that has a warning, say, is no plain one."""
    headline: str
    comment: str
    base: str
    scope: Scope
    annotations: list[dict[str, object]]
    log: str
    """The end of that of a run which left the change without an answer."""

    def as_json(self) -> dict[str, object]:
        scope = {"scope": self.scope.why, "ops": self.scope.ops, "shared_files": self.scope.shared_files}
        return asdict(self.judged) | {"base": self.base, **scope, "comment": self.comment}


def describe(request: Request, scope: Scope, **more: object) -> str:
    """What is compared, and on which ops."""
    context = {"request": request, "scope": scope, "most": 10, **more}
    return render(Link(language=request.options.language), "check.md", context)


def outcome_of(request: Request, change: Change, scope: Scope, variants: list[str]) -> Outcome:
    sum_up(change)
    repository, checks = change.repository, change.checks.all()
    # Neither is stored, or the bot would take it for work to do.
    link = Link(repository=repository, language=request.options.language)
    conversation = Conversation(link=link, number=0)
    proposal = {"state": PullRequest.State.OPEN, "title": change.title, "head_sha": request.head}
    pull, _ = repository.pull_requests.update_or_create(number=0, defaults=proposal | {"current": change})
    summary = summarise(conversation, pull)

    judged = replace(read_verdict(change, checks), url="")
    elsewhere = [name for name in repository.recipes if name not in variants]
    judged = replace(judged, variants=dict.fromkeys(repository.recipes, Verdict.NOT_RUN) | judged.variants)
    note = describe(
        request,
        scope,
        tiers=list(dict.fromkeys(each.tier for each in checks if each.head_id)),
        elsewhere=elsewhere,
        calls=_calls_file(change, judged),
    )
    comment = compose(conversation, summary, with_links=False).removesuffix(MARKER).rstrip()
    return Outcome(
        judged=judged,
        state=summary.state,
        headline=render(link, "verdict.md", {"summary": summary}),
        comment=f"{comment}\n\n{note}",
        base=request.base,
        scope=scope,
        annotations=annotations_of(summary, link),
        log=_log(change),
    )


def _calls_file(change: Change, judged: Judged) -> Path | None:
    """The one that the comment's command needs, to reproduce a recorded call."""
    if not any(is_api(case.partition("/")[0]) for case in judged.regressed):
        return None
    recording = next(filter(None, (Recording.used_by(each.setup) for each in change.checks.all())))
    path: Path = settings.OPWATCH_HOME / "calls.jsonl"
    path.write_text(recording.text, "utf-8")
    return path


def _log(change: Change) -> str:
    for check in change.checks.filter(verdict=Verdict.INCONCLUSIVE):
        for run in check.runs.order_by("-id"):
            attempt = run.attempts.last()
            if attempt and attempt.log and (attempt.report is None or attempt.report.import_error):
                return "\n".join(attempt.log.splitlines()[-LOG_LINES:])
    return ""
