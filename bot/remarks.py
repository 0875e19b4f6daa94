"""A pull request's comments and reviews."""

from django.db import transaction

from bot.github import replies
from bot.github.client import GitHub
from bot.models import Conversation, Remark


def list_comments(conversation: Conversation, github: GitHub) -> list[replies.Comment]:
    return list(github.all(f"issues/{conversation.number}/comments", replies.Comment))


def refresh(conversation: Conversation, github: GitHub) -> list[replies.Comment]:
    """Store them all anew, so that edits and deletions show. Returns the thread's own comments."""
    comments = list_comments(conversation, github)
    on_lines = github.all(f"pulls/{conversation.number}/comments", replies.Comment)
    rows = [
        Remark(
            kind=kind,
            github_id=each.id,
            author=each.user.login,
            body=each.body,
            path=each.path,
            said_at=each.created_at,
        )
        for kind, listed in ((Remark.Kind.COMMENT, comments), (Remark.Kind.REVIEW_COMMENT, on_lines))
        for each in listed
    ]
    rows += [
        Remark(
            kind=Remark.Kind.REVIEW,
            github_id=each.id,
            author=each.user.login,
            body=each.body,
            state=each.state.lower(),
            said_at=each.submitted_at,
        )
        for each in github.all(f"pulls/{conversation.number}/reviews", replies.Review)
    ]
    for row in rows:
        row.conversation = conversation
    with transaction.atomic():
        conversation.remarks.all().delete()
        Remark.objects.bulk_create(rows)
    return comments
