"""The one comment on a pull request."""

from collections.abc import Sequence

from django.conf import settings

from bot.conversations import locking
from bot.github import replies
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.models import Conversation, Silence
from bot.publishing.summary import Summary
from bot.publishing.wording import render
from bot.sync.discussion import list_comments
from dashboard.models import PullRequest
from opcheck.core.verdict import Verdict

MARKER = "<!-- opwatch -->"
MOST_BYTES = 60_000
"""Under GitHub's limits for a comment, in characters, and for a check run's summary, in bytes."""


def compose(
    conversation: Conversation, summary: Summary, *, with_review: bool = True, with_links: bool = True
) -> str:
    """Lists are cut shorter until it fits, and each links to the whole where a server has pages."""
    link, page = conversation.link, summary.change or summary.pull
    context: dict[str, object] = {
        "summary": summary,
        "verdict": render(link, "verdict.md", {"summary": summary}),
        "url": settings.OPWATCH_PUBLIC_URL + page.get_absolute_url() if with_links else "",
        "family_name": f"bot/{link.language}/family.md",
        "review": summary.brief if with_review else None,
    }
    for most in (10, 3, 1):
        text = f"{render(link, 'comment.md', context | {'most': most})} {MARKER}"
        if len(text.encode()) <= MOST_BYTES:
            break
    return text


def recognise(conversation: Conversation, github: GitHub, comments: Sequence[replies.Comment]) -> None:
    """Find ours among these. Anyone can type the marker, so the author must be us too."""
    ours = next(
        (each for each in comments if each.body.endswith(MARKER) and each.user.login == github.login), None
    )
    conversation.update(comment_id=ours and ours.id, posted=ours.body if ours else "")


def publish(conversation: Conversation, github: GitHub, summary: Summary) -> None:
    text = compose(conversation, summary)
    conversation.update(text=text, silence=_silence(conversation, summary, text))
    if conversation.silence:
        return
    if conversation.comment_id is None:  # an earlier try may have failed after GitHub took it
        recognise(conversation, github, list_comments(conversation, github))
    locking.renew(conversation)
    if conversation.comment_id is None:
        created = github.write("POST", f"issues/{conversation.number}/comments", {"body": text})
        conversation.update(comment_id=created)
    elif conversation.posted != text:
        _edit(conversation, github, text)
    conversation.update(posted=text)


def _edit(conversation: Conversation, github: GitHub, text: str) -> None:
    conversation.update(posted="")  # unknown, should the reply be lost
    try:
        github.write("PATCH", f"issues/comments/{conversation.comment_id}", {"body": text})
    except GitHubError as error:
        if error.status == 404:  # someone deleted it; the next try posts another
            conversation.update(comment_id=None)
        raise


def _silence(conversation: Conversation, summary: Summary, text: str) -> str:
    link, pull = conversation.link, summary.pull
    if conversation.comment_id is None and (reason := _not_worth_starting(conversation, summary)):
        return reason
    if pull.merged_at and pull.merged_at < link.linked_at.replace(microsecond=0):
        return Silence.BEFORE_LINK
    if not link.live:
        return Silence.DRY_RUN
    return Silence.SAME_TEXT if text == conversation.posted else ""


def _not_worth_starting(conversation: Conversation, summary: Summary) -> str:
    """A new comment is mailed to everyone, and an edit to nobody."""
    if summary.after_merge:
        return ""
    if conversation.obstacle == Silence.UNWATCHED_BASE and summary.pull.state == PullRequest.State.OPEN:
        return ""  # it gets no check run, so nothing else on GitHub would say that it was not checked
    if conversation.obstacle:
        return conversation.obstacle
    if summary.pull.state != PullRequest.State.OPEN:
        return Silence.CLOSED
    if summary.verdict == Verdict.PENDING:
        return Silence.PENDING
    if summary.verdict == Verdict.NOT_RUN and not (summary.split or summary.has_notes):
        return Silence.NOT_RUN
    asked = conversation.split_asked
    return Silence.CLEAN if conversation.link.silent_when_clean and summary.is_clean and not asked else ""
