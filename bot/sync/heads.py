"""Following a pull request's head: reading it from git, running it, and dropping the one before."""

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from bot.github import replies
from bot.github.client import GitHub
from bot.models import Conversation, Silence
from bot.sync.merges import link_landing
from changes.git import GitError
from changes.sources import Source
from dashboard.coverage.touched import touched_by
from dashboard.ingest.proposals import proposed_change
from dashboard.ingest.updating import ingest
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
    retargeted = conversation.base_branch != pull.base_branch
    if pull.current and (retargeted or pull.current.head.sha != pull.head_sha):
        with transaction.atomic():
            lock_repository(pull.repository_id)
            _cancel(pull, pull.current, SUPERSEDED)
            _set_current(pull, None)
    if pull.current and not is_open:
        _cancel(pull, pull.current, CLOSED)
    if not pull.repository.branches.filter(name=pull.base_branch).exists():
        conversation.update(obstacle=Silence.UNWATCHED_BASE)
        return

    conversation.update(obstacle="")
    if pull.current is None or (pull.merge_sha and pull.landing is None):
        _read(conversation, pull)
    if pull.merge_sha:
        link_landing(pull)
    if pull.current and is_open:
        _start(pull, pull.current, github, fork)


def _read(conversation: Conversation, pull: PullRequest) -> None:
    repository = pull.repository
    seen_at = timezone.now()
    if pull.current is None:
        Source(repository.source).fetch_pull(pull.number, settings.OPWATCH_HOME / "mirrors")
        if not repository.git.resolve(pull.head_sha):
            raise GitError(f"refs/pull/{pull.number}/head has not reached {pull.head_sha[:10]} yet")
    # After the head: against a stale trunk, the commits that a rebase brought in would pass for the author's.
    trunk = ingest(repository, pull.base_branch).tip
    if pull.current:
        return
    landing = repository.changes.filter(head__sha=pull.merge_sha, placements__isnull=False).first()
    base = repository.git.merge_base(landing.base if landing else trunk, pull.head_sha)
    if base in (None, pull.head_sha):
        conversation.update(obstacle=Silence.NO_CHANGE)
        return
    change = proposed_change(repository, base, pull.head_sha)
    with transaction.atomic():
        lock_repository(pull.repository_id)
        unclaimed = Change.objects.filter(pk=change.pk, pull_request=None, placements=None)
        unclaimed.update(pull_request=pull, title=pull.title, author=pull.author or change.author)
        change.refresh_from_db()
        _set_current(pull, change)
        conversation.update(head_seen_at=seen_at, base_branch=pull.base_branch)


def _start(pull: PullRequest, change: Change, github: GitHub, fork: replies.Repo | None) -> None:
    if change.given_to_runners:  # so it was allowed once; a reopening or a push back takes it up again
        if change.checks.filter(cancelled_by__in=[SUPERSEDED, CLOSED]).exists():
            check_change(change)
        return
    change.needs_sandbox = not _is_trusted(pull, github, fork)
    runs_here = not all(recipe.upload for recipe in pull.repository.recipes.values())
    if runs_here and pull.repository.config.only_touching and not _touches_anything(change):
        change.not_run = Change.NotRun.UNTOUCHED
    elif runs_here and change.needs_sandbox:
        change.not_run = Change.NotRun.UNTRUSTED
    else:
        change.not_run = Change.NotRun.NO_VARIANT  # shown only if that is so
    change.save(update_fields=["needs_sandbox", "not_run"])
    if change.not_run == Change.NotRun.NO_VARIANT:
        check_change(change)


def _is_trusted(pull: PullRequest, github: GitHub, fork: replies.Repo | None) -> bool:
    """A maintainer can open a pull request from another's fork, whose owner decides what is in it."""
    if fork is None:
        return False
    owners = [] if fork.id == github.link.github_id else [fork.full_name.partition("/")[0]]
    return all(map(github.may_run, {pull.author, *owners}))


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


def _set_current(pull: PullRequest, change: Change | None) -> None:
    pull.current = change
    pull.save(update_fields=["current"])
