"""Storing what GitHub says of pull requests."""

from collections.abc import Sequence

from django.db import transaction

from bot.github import replies
from dashboard.models import PullRequest, Repository
from dashboard.queue.locks import lock_repository


def store_pulls(repository: Repository, listed: Sequence[replies.Pull]) -> list[PullRequest]:
    rows = {reply.number: _fields(reply) for reply in listed}
    stored = repository.pull_requests.filter(number__in=rows)
    same = [each for each in stored if rows[each.number].items() <= vars(each).items()]
    if len(same) == len(rows):
        return same
    with transaction.atomic():
        lock_repository(repository.pk)
        PullRequest.objects.bulk_create(
            [PullRequest(repository=repository, number=number, **fields) for number, fields in rows.items()],
            update_conflicts=True,
            unique_fields=["repository", "number"],
            update_fields=list(next(iter(rows.values()))),
        )
    return list(stored.all())


def _fields(reply: replies.Pull) -> dict[str, object]:
    return {
        "title": reply.title,
        "state": PullRequest.State.MERGED if reply.merged_at else reply.state,
        "draft": reply.draft,
        "author": reply.user.login,
        "body": reply.body,
        "labels": [label.name for label in reply.labels],
        "base_branch": reply.base.ref,
        "head_sha": reply.head.sha,
        "merge_sha": reply.merge_commit_sha if reply.merged_at else "",  # until then it is a trial merge
        "merged_at": reply.merged_at,
        "updated_at": reply.updated_at,
    }
