"""Storing what GitHub says of pull requests."""

from collections.abc import Sequence

from django.db import transaction

from bot.github import replies
from bot.sync.merges import landings_by_bots
from dashboard.models import Placement, PullRequest, Repository
from dashboard.queue.locks import lock_repository


def merged_among(repository: Repository, listed: Sequence[replies.Pull]) -> list[replies.Pull]:
    landings = landings_by_bots(repository, listed)
    return [each for each in listed if each.merged_at or each.number in landings]


def store_pulls(repository: Repository, listed: Sequence[replies.Pull]) -> list[PullRequest]:
    landings = landings_by_bots(repository, listed)
    rows = {reply.number: _fields(reply) | _as_merged(landings.get(reply.number)) for reply in listed}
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
        "head_branch": reply.own_branch,
        "head_sha": reply.head.sha,
        "merge_sha": reply.merge_commit_sha if reply.merged_at else "",  # until then it is a trial merge
        "merged_at": reply.merged_at,
        "updated_at": reply.updated_at,
    }


def _as_merged(landing: Placement | None) -> dict[str, object]:
    """What GitHub would say, had it made the merge. A stacked one lands on a branch that was not its base."""
    if landing is None:
        return {}
    return {
        "state": PullRequest.State.MERGED,
        "base_branch": landing.branch.name,
        "merge_sha": landing.change.head.sha,
        "merged_at": landing.change.head.committed_at,
    }
