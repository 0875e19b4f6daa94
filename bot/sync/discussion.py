"""A pull request's comments and reviews."""

from django.db import transaction
from django.forms import model_to_dict

from bot.github import replies
from bot.github.client import GitHub
from bot.models import Conversation, Remark


def list_comments(conversation: Conversation, github: GitHub) -> list[replies.Comment]:
    return list(github.all(f"issues/{conversation.number}/comments", replies.Comment))


def refresh(conversation: Conversation, github: GitHub) -> list[replies.Comment]:
    """Store them all anew, so that edits and deletions show. Returns the thread's own comments."""
    comments = list_comments(conversation, github)
    on_lines = list(github.all(f"pulls/{conversation.number}/comments", replies.Comment))
    reviews = list(github.all(f"pulls/{conversation.number}/reviews", replies.Review))
    # A token sees its own user's draft, which is for nobody else's eyes.
    drafts = {each.id for each in reviews if each.state == "PENDING"}
    on_lines = [each for each in on_lines if each.pull_request_review_id not in drafts]
    rows = [_comment(each, Remark.Kind.COMMENT) for each in comments]
    rows += (_comment(each, Remark.Kind.REVIEW_COMMENT) for each in on_lines)
    rows += (_review(each) for each in reviews if each.id not in drafts)
    for row in rows:
        row.conversation = conversation
    if list(map(_content, rows)) != list(map(_content, conversation.remarks.order_by("id"))):
        with transaction.atomic():
            conversation.remarks.all().delete()
            Remark.objects.bulk_create(rows)
    return comments


def _content(remark: Remark) -> dict[str, object]:
    return model_to_dict(remark, exclude=["id"])


def _comment(comment: replies.Comment, kind: Remark.Kind) -> Remark:
    last = comment.original_line
    # A range that starts on the other side of the diff is counted in another file.
    first = comment.original_start_line if comment.start_side == comment.side else None
    return Remark(
        kind=kind,
        github_id=comment.id,
        author=comment.user.login,
        body=comment.body,
        path=comment.path,
        said_at=comment.created_at,
        sha=comment.original_commit_id,
        reply_to=comment.in_reply_to_id,
        first_line=None if comment.subject_type == "file" else first or last,
        last_line=last,
        on_old_lines=comment.side == "LEFT",
    )


def _review(review: replies.Review) -> Remark:
    return Remark(
        kind=Remark.Kind.REVIEW,
        github_id=review.id,
        author=review.user.login,
        body=review.body,
        state=review.state.lower()[:40],
        said_at=review.submitted_at,
        sha=review.commit_id,
    )
