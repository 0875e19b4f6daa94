"""Following a pull request's head: reading it from git, running it, and dropping the one before."""

from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from bot.conversations.scheduling import poke
from bot.github import replies
from bot.github.client import GitHub
from bot.models import Conversation, Silence
from bot.sync import stacks
from bot.sync.merges import link_landing
from changes.git import GitError
from changes.sources import Source
from dashboard.coverage.touched import touched_by
from dashboard.ingest.proposals import proposed_change
from dashboard.ingest.updating import ingest
from dashboard.insights.indexing import rewind_words
from dashboard.judging import recordings
from dashboard.judging.requests import cancel_change, check_change
from dashboard.models import Change, PullRequest
from dashboard.queue.locks import lock_repository
from dashboard.triage.briefs import ROCM
from dashboard.triage.reading import try_reading

SUPERSEDED = "a newer push"
CLOSED = "the closing of the pull request"


def follow(conversation: Conversation, pull: PullRequest, github: GitHub, fork: replies.Repo | None) -> None:
    """`fork` is the repository that holds the head's branch."""
    is_open = pull.state == PullRequest.State.OPEN
    retargeted = is_open and conversation.base_branch != pull.base_branch
    if pull.current and (retargeted or pull.current.head.sha != pull.head_sha):
        _drop_current(pull)
    if pull.current and not is_open:
        _cancel(pull, pull.current, CLOSED)
    stacks.note_places(conversation.link, pull)

    if pull.repository.branches.filter(name=pull.base_branch).exists():
        conversation.update(obstacle="")
        if pull.current is None or (pull.merge_sha and pull.landing is None):
            _read(conversation, pull)
    elif is_open and (tip := stacks.base_tip(pull, github)):
        conversation.update(obstacle="")
        _read_stacked(conversation, pull, tip)
    else:
        conversation.update(obstacle="" if pull.current else Silence.UNWATCHED_BASE)
    if pull.merge_sha:
        link_landing(pull)
    if pull.current:
        _claim(conversation, pull, pull.current)
    if pull.current and is_open:
        _start(pull, pull.current, github, fork)


def _read(conversation: Conversation, pull: PullRequest) -> None:
    repository = pull.repository
    seen_at = timezone.now()
    if pull.current is None:
        _fetch(pull)
    # After the head: against a stale trunk, the commits that a rebase brought in would pass for the author's.
    trunk = ingest(repository, pull.base_branch).tip
    if pull.current is None:
        landing = repository.changes.filter(head__sha=pull.merge_sha, placements__isnull=False).first()
        base = repository.git.merge_base(landing.base if landing else trunk, pull.head_sha)
        _propose(conversation, pull, base, seen_at)


def _read_stacked(conversation: Conversation, pull: PullRequest, tip: str) -> None:
    git = pull.repository.git
    seen_at = timezone.now()
    if pull.current is None:
        _fetch(pull)
    base = git.merge_base(tip, pull.head_sha)
    if current := pull.current:
        # Only forwards, as when it was pushed before the one below. After that one alone is rewritten,
        # the merge base falls back, and would make this one answer for both.
        if base is None or base == current.base or git.merge_base(base, current.base) != current.base:
            return
        _drop_current(pull)
    if base:
        stacks.store_baseline(pull, base)
    _propose(conversation, pull, base, seen_at)


def _fetch(pull: PullRequest) -> None:
    Source(pull.repository.source).fetch_pull(pull.number, settings.OPWATCH_HOME / "mirrors")
    if not pull.repository.git.resolve(pull.head_sha):
        raise GitError(f"refs/pull/{pull.number}/head has not reached {pull.head_sha[:10]} yet")


def _propose(conversation: Conversation, pull: PullRequest, base: str | None, seen_at: datetime) -> None:
    if base is None or base == pull.head_sha:
        conversation.update(obstacle=Silence.NO_CHANGE)
        return
    change = proposed_change(pull.repository, base, pull.head_sha)
    with transaction.atomic():
        lock_repository(pull.repository_id)
        _set_current(pull, change)
        _claim(conversation, pull, change)
        conversation.update(head_seen_at=seen_at, base_branch=pull.base_branch)
        stacks.tell_those_above(conversation.link, pull)


def _claim(conversation: Conversation, pull: PullRequest, change: Change) -> None:
    """A change that several propose is listed under one that is open, with that one's present title."""
    owner = change.pull_request
    yields = owner and (owner.state, pull.state) == (PullRequest.State.CLOSED, PullRequest.State.OPEN)
    is_free = (owner is None or yields) and not change.placements.exists()
    retitled = pull.changes.filter(placements=None).exclude(title=pull.title)
    if not (is_free or retitled.exists()):
        return
    with transaction.atomic():
        lock_repository(pull.repository_id)
        if is_free:
            still_free = Change.objects.filter(pk=change.pk, pull_request=owner, placements=None)
            still_free.update(pull_request=pull, author=pull.author or change.author)
        retitled.update(title=pull.title)
        rewind_words(pull.repository_id, change.pk)
        if is_free and owner:
            poke(conversation.link, owner.number, refresh=False)  # its comment links to the change
    change.refresh_from_db()


def _start(pull: PullRequest, change: Change, github: GitHub, fork: replies.Repo | None) -> None:
    if change.given_to_runners:  # so it was allowed once; a reopening or a push back takes it up again
        if change.checks.filter(cancelled_by__in=[SUPERSEDED, CLOSED]).exists():
            check_change(change)
        return
    change.needs_sandbox = not is_trusted(pull.author, github, fork)
    if is_spared(change):
        change.not_run = Change.NotRun.UNTOUCHED
    elif change.needs_sandbox and _runs_here(change):
        change.not_run = Change.NotRun.UNTRUSTED
    else:
        change.not_run = Change.NotRun.NO_VARIANT  # shown only if that is so
    change.save(update_fields=["needs_sandbox", "not_run"])
    if change.not_run == Change.NotRun.NO_VARIANT:
        check_change(change)


def is_trusted(author: str, github: GitHub, fork: replies.Repo | None) -> bool:
    """A maintainer can open a pull request from another's fork, whose owner decides what is in it."""
    if fork is None:
        return False
    owners = [] if fork.id == github.link.github_id else [fork.full_name.partition("/")[0]]
    return all(map(github.may_run, {author, *owners}))


def is_spared(change: Change) -> bool:
    """The settings leave it unrun."""
    return change.repository.config.only_touching and _runs_here(change) and not _touches_anything(change)


def _runs_here(change: Change) -> bool:
    return not all(recipe.upload for recipe in change.repository.recipes.values())


def _touches_anything(change: Change) -> bool:
    touched = touched_by(change)
    if touched.shared or touched.checked:
        return True
    repository = change.repository
    recorded = {recordings.latest(repository, recipe) for recipe in repository.recipes.values()}
    if any(recordings.touched_apis(each, touched.names) for each in recorded):
        return True
    # A port to HIP can break the build, whichever ops it is for.
    has_rocm = any(recipe.backend == ROCM for recipe in change.repository.recipes.values())
    return bool(has_rocm and (reading := try_reading(change)) and ROCM in reading.routing.runs)


def _cancel(pull: PullRequest, change: Change, cause: str) -> None:
    others = change.current_of.filter(state=PullRequest.State.OPEN).exclude(pk=pull.pk)
    if not (others.exists() or change.placements.exists()):
        cancel_change(change, cause)


@transaction.atomic
def _drop_current(pull: PullRequest) -> None:
    assert pull.current
    lock_repository(pull.repository_id)
    _cancel(pull, pull.current, SUPERSEDED)
    _set_current(pull, None)


def _set_current(pull: PullRequest, change: Change | None) -> None:
    pull.current = change
    pull.save(update_fields=["current"])
