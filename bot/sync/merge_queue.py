"""Noting which commits are in a merge queue, from webhooks and from the queue's branches."""

import re
from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from bot.conversations.scheduling import poke
from bot.models import Conversation, Link, MergeGroup
from changes import remotes
from changes.git import text
from dashboard.models import Attempt, Change, PullRequest
from dashboard.queue.locks import lock_repository

_FOLDER = "gh-readonly-queue/"
_BRANCH = re.compile(rf"{_FOLDER}(.+)/pr-([1-9]\d{{0,8}})\b[^/]*", re.ASCII)
_REMEMBERED_FOR = timedelta(days=1)
"""Once it has left, so that a late webhook does not bring it back."""


@transaction.atomic
def note(link: Link, branch: str, sha: str, *, gone: bool) -> bool:
    """False if `branch` is not one of a queue."""
    if (named := _BRANCH.fullmatch(branch)) is None:
        return False
    lock_repository(link.repository_id)
    conversation = hurry(link, int(named[2]))
    group, _ = conversation.merge_groups.get_or_create(head_sha=sha, defaults={"base_branch": named[1]})
    if gone:
        group.update(gone=True, noted_at=timezone.now())
    return True


def poll(link: Link) -> None:
    """It asks git, which costs no rate limit, and needs no permission that an older App may lack."""
    groups = MergeGroup.objects.filter(conversation__link=link)
    began = timezone.now()
    groups.filter(gone=True, done=True, noted_at__lt=began - _REMEMBERED_FOR).delete()
    is_open = link.repository.pull_requests.filter(state=PullRequest.State.OPEN)
    if not (is_open.exists() or groups.filter(gone=False).exists()):
        return
    queued = branches(link)
    known = {each.head_sha: each for each in groups.select_related("conversation")}
    for sha in queued.keys() - known.keys():
        note(link, queued[sha], sha, gone=False)
    for sha, group in known.items():
        # A webhook that came during the listing may know better.
        if group.gone == (sha in queued) and group.noted_at < began:
            with transaction.atomic():
                lock_repository(link.repository_id)
                group.update(gone=not group.gone, done=False, noted_at=timezone.now())
                hurry(link, group.conversation.number)


def branches(link: Link) -> dict[str, str]:
    """The queues' branches, by their tips."""
    source = link.repository.source
    command = ("ls-remote", "--heads", "--", source, f"{_FOLDER}*")
    listing = remotes.reach(source, *command, timeout=remotes.LISTING_TIMEOUT_SECONDS)
    return dict(line.split("\trefs/heads/") for line in text(listing).splitlines())


def numbers_in(link: Link, shas: Collection[str]) -> set[int]:
    """The pull requests that are queued as these commits, even where no word of that has come yet."""
    known = MergeGroup.objects.filter(conversation__link=link, head_sha__in=shas)
    named = (_BRANCH.fullmatch(branch) for sha, branch in branches(link).items() if sha in shas)
    return {*known.values_list("conversation__number", flat=True), *(int(each[2]) for each in named if each)}


def put_first(change: Change) -> None:
    """Every run that its verdict waits for, which a timing is not."""
    waiting = Attempt.objects.queue().filter(run__checks__change=change, run__against=None)
    waiting.update(priority=Attempt.Priority.MERGE_QUEUE)


def hurry(link: Link, number: int) -> Conversation:
    """The queue does not wait out a pause after other trouble, such as a locked thread."""
    link.conversations.filter(number=number, holder=None).update(not_before=None)
    return poke(link, number, refresh=False)
