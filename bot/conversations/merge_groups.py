"""Running a merge queue's commits before all else, and giving each its check."""

from dataclasses import replace

from django.conf import settings
from django.db import transaction

from bot.github import replies
from bot.github.client import GitHub
from bot.models import Conversation, MergeGroup
from bot.publishing import check_run
from bot.publishing.summary import summarise_change
from bot.sync import heads, merge_queue
from changes.git import GitError
from changes.sources import Source
from dashboard.ingest.proposals import proposed_change
from dashboard.ingest.updating import ingest
from dashboard.judging.requests import cancel_change, check_change
from dashboard.models import Change, PullRequest
from dashboard.queue.locks import lock_repository
from opcheck.core.verdict import Verdict

LEFT = "its leaving the merge queue"


def attend(conversation: Conversation, pull: PullRequest, github: GitHub) -> None:
    for group in conversation.merge_groups.filter(done=False).order_by("-gone", "id"):
        change = _leave(group) if group.gone else _start(group, github)
        summary = replace(summarise_change(pull, change), queued=True) if change else None
        check_run.publish_queued(group, github, summary)
        if change is None or (group.gone and change.verdict != Verdict.PENDING):
            MergeGroup.objects.filter(pk=group.pk, gone=group.gone).update(done=True)


def _start(group: MergeGroup, github: GitHub) -> Change | None:
    if (change := group.change or _read(group)) is None:
        return None
    if not change.in_merge_queue:
        change.needs_sandbox = not change.placements.exists() and _holds_a_strangers_code(change, github)
        change.not_run = Change.NotRun.UNTOUCHED if heads.is_spared(change) else Change.NotRun.NO_VARIANT
        with transaction.atomic():
            lock_repository(change.repository_id)
            change.in_merge_queue = True
            change.save(update_fields=["needs_sandbox", "not_run", "in_merge_queue"])
            if change.not_run == Change.NotRun.NO_VARIANT:
                check_change(change)
        change.refresh_from_db()
    return change


def _read(group: MergeGroup) -> Change | None:
    """Against the branch, not its parent: a queue can be set to merge those ahead on this one's check."""
    repository = group.conversation.link.repository
    if not repository.branches.filter(name=group.base_branch).exists():
        return None
    Source(repository.source).fetch_commit(group.head_sha, settings.OPWATCH_HOME / "mirrors")
    if not repository.git.resolve(group.head_sha):
        raise GitError(f"cannot fetch the merge queue's commit {group.head_sha[:10]}")
    base = repository.git.merge_base(ingest(repository, group.base_branch).tip, group.head_sha)
    if base is None or base == group.head_sha:
        return None
    change = proposed_change(repository, base, group.head_sha)
    group.update(change_id=change.pk)
    return change


def _holds_a_strangers_code(change: Change, github: GitHub) -> bool:
    """Whoever queued it has allowed it to run. It keeps its sandbox until it has landed."""
    numbers = merge_queue.numbers_in(github.link, set(change.commits.values_list("sha", flat=True)))
    pulls = (github.get(f"pulls/{number}", replies.Pull) for number in sorted(numbers))
    return not all(heads.is_trusted(each.user.login, github, each.head.repo) for each in pulls)


def _leave(group: MergeGroup) -> Change | None:
    """Its change, if that has landed and so still gets its verdict."""
    if (change := group.change) is None:
        return None
    repository = change.repository
    if change.verdict == Verdict.PENDING and repository.branches.filter(name=group.base_branch).exists():
        ingest(repository, group.base_branch)
    if change.verdict == Verdict.PENDING and not change.placements.exists():
        cancel_change(change, LEFT)
    Change.objects.filter(pk=change.pk).update(in_merge_queue=False)
    return change if change.placements.exists() else None
