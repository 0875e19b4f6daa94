"""When a repository's calls are recorded, and which recording a check gets. No check waits for one."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from dashboard.judging import platforms
from dashboard.judging.setups import setup_for
from dashboard.models import Attempt, Check, Commit, Recording, Repository, Runner
from dashboard.models.checks import TOUCHED
from dashboard.queue import attempts
from dashboard.queue.locks import lock_repository
from opcheck.core.selection import Selection, Tier, is_api
from opcheck.core.verdict import Verdict
from runner.protocol import Recipe

RENEWED_AFTER = timedelta(days=7)
RETRIED_AFTER = timedelta(hours=6)
RECENT_CHANGES = 20


def latest(repository: Repository, recipe: Recipe) -> Recording | None:
    """None also where the settings have turned recorded calls off."""
    if not repository.record_from(recipe):
        return None
    return repository.recordings.filter(target=recipe.target).only("digest").last()


def digest_for(check: Check, recipe: Recipe) -> str:
    """That of the recording to run from now on, or nothing for a check of declared ops alone."""
    if check.scope == TOUCHED:
        replays = check.tier == Tier.QUICK
    else:
        replays = not Tier(check.tier).in_slabs and (not check.scope or any(map(is_api, check.only_ops)))
    recording = latest(check.change.repository, recipe) if replays else None
    return recording.digest if recording else ""


def touched_apis(recording: Recording | None, touched: Collection[str]) -> set[str]:
    """Those that reach the framework's ops or functions that a change touches."""
    from opcheck.registry.recorded import apis_touched  # the scan's libraries are slow to import

    return apis_touched(touched, recording.calls) if recording and touched else set()


def is_on(repository: Repository) -> bool:
    return any(map(repository.record_from, repository.recipes.values()))


def tries(repository: Repository) -> QuerySet[Attempt]:
    """The attempts at recording it, oldest first."""
    return Attempt.objects.light().filter(run__setup__repository=repository, run__records__gt="")


def is_under_way(repository: Repository) -> bool:
    """A recording is queued or running, and a runner is there for it."""
    runs = (each.run for each in tries(repository).filter(state__in=Attempt.ACTIVE))
    return any(run.platform in platforms.serving(run.setup, run.tier) for run in runs)


@transaction.atomic
def record(
    repository: Repository, asked_by: str = "", commit: Commit | None = None, runners: Sequence[Runner] = ()
) -> bool:
    """Queue the recordings that are due, or all if somebody asks. False if none was queued.

    `commit` must be merged. Where `runners` are given, one of their platforms records.
    """
    recipes = [recipe for recipe in repository.recipes.values() if repository.record_from(recipe)]
    if not recipes or (commit := commit or _newest_sound_commit(repository)) is None:
        return False
    lock_repository(repository.pk)
    able = [runner for runner in runners or Runner.objects.attached() if runner.profile.records]
    queued = False
    for target in dict.fromkeys(recipe.target for recipe in recipes):
        offers = {
            platform: recipe
            for recipe in reversed(recipes)
            if recipe.target == target
            for platform in platforms.offered(
                repository.name, recipe.backend, able, ops_file=bool(recipe.ops_file)
            )
        }
        last = tries(repository).filter(run__setup__settings__target=target).last()
        if last and last.state == Attempt.State.QUEUED and offers and last.run.platform not in offers:
            attempts.end(last, Attempt.State.WITHDRAWN, "Its runner has gone.")
        if not offers or (last and last.state in Attempt.ACTIVE):
            continue
        platform = min(offers, key=lambda each: (recipes.index(offers[each]), each))
        if asked_by or last is None or _is_due(repository, offers[platform], commit, last):
            queued |= _queue(repository, offers[platform], platform, commit, asked_by)
    return queued


def _is_due(repository: Repository, recipe: Recipe, commit: Commit, last: Attempt) -> bool:
    before, worked = last.run.setup.recipe, last.state == Attempt.State.DONE
    if (before.adapter, last.run.records) != (recipe.adapter, repository.record_from(recipe)):
        return True
    if last.state == Attempt.State.WITHDRAWN or not (worked or before in repository.recipes.values()):
        return True  # the new settings may be the mend
    if worked and commit.committed_at - last.run.commit.committed_at > RENEWED_AFTER:
        return True  # it was made for old history
    return (last.ended_at or last.queued_at) <= timezone.now() - (RENEWED_AFTER if worked else RETRIED_AFTER)


def _queue(repository: Repository, recipe: Recipe, platform: str, commit: Commit, asked_by: str) -> bool:
    source = repository.record_from(recipe)
    # The keyword keeps it from passing for a run of the whole tier.
    selection = Selection(keyword="recording")
    run = attempts.find_run(setup_for(repository, recipe), platform, commit, selection, ["recording", source])
    run.records = source
    run.save(update_fields=["records"])
    priority = Attempt.Priority.ASKED if asked_by else Attempt.Priority.ROUTINE
    return attempts.enqueue(run, f"Recording calls from {source}", priority, asked_by)


def _newest_sound_commit(repository: Repository) -> Commit | None:
    """Of the first branch. The tip itself may be broken, or lack its wheel as yet."""
    if (branch := repository.branches.first()) is None:
        return None
    placed = branch.placements.select_related("change__head").order_by("-position")[:RECENT_CHANGES]
    changes = [each.change for each in placed]
    sound = (each for each in changes if each.verdict in (Verdict.UNCHANGED, Verdict.FIXED))
    old = (each for each in changes if each.verdict == Verdict.NOT_RUN)
    return next((each.head for each in (*sound, *old, *changes)), None)
