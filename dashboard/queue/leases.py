"""A runner's hold on an attempt: claimed, renewed, and taken back."""

import logging
from collections import Counter
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from dashboard import disk
from dashboard.models import Attempt, Runner
from dashboard.models.runs import AttemptQuerySet
from dashboard.queue import attempts, logins, pairings
from dashboard.queue.locks import lock_run
from runner.protocol import ANY_REPOSITORY, Progress

logger = logging.getLogger(__name__)


class StaleLease(Exception):
    pass


def claimable(runner: Runner, architecture: str | None = None) -> AttemptQuerySet:
    """The queued attempts that this runner could take, next first."""
    profile = runner.profile
    resting = runner.fault or runner.draining
    architectures = set() if resting else {device.architecture for device in profile.devices}
    if architecture is not None:
        architectures &= {architecture}
    fits = Q(pk__in=[])
    for repository, environment in profile.environments.items():
        platform = Q(run__platform__in=[profile.platform(each, environment) for each in architectures])
        if repository == ANY_REPOSITORY:
            fits |= platform & ~Q(run__setup__repository__name__in=list(profile.environments))
        else:
            fits |= platform & Q(run__setup__repository__name=repository)
    if not profile.ops_files:
        fits &= Q(run__setup__has_ops_file=False)
    if not profile.fuzzes:
        fits &= Q(run__fuzz_seconds=0)
    fits &= Q(run__pairing="") | Q(pk__in=pairings.open_to(runner))
    return (
        Attempt.objects.queue()
        .filter(fits, run__tier__in=profile.tiers)
        .exclude(not_before__gt=timezone.now())
    )


def claim(runner: Runner, architecture: str) -> Attempt | None:
    # Runners that ask together each get another attempt, and do not all go for the first.
    unclaimed = claimable(runner, architecture).select_for_update(skip_locked=True, no_key=True, of=["self"])
    with transaction.atomic():
        if (next_up := unclaimed.light().first()) is None:
            return None
        taken = Attempt.objects.filter(pk=next_up.pk)
        taken.update(
            state=Attempt.State.RUNNING,
            runner=runner,
            lease=uuid4(),
            lease_expires_at=_expiry(),
            started_at=timezone.now(),
            problem="",
        )
        attempt = taken.select_related("run__commit", "run__setup__repository").get()
    logger.info("%s took run %d", runner, attempt.run_id, extra={"runner": runner, "run": attempt.run_id})
    return attempt


def held_counts() -> Counter[int | None]:
    """How many attempts each runner is running, by its id."""
    return Counter(Attempt.objects.filter(state=Attempt.State.RUNNING).values_list("runner", flat=True))


def held(runner: Runner, lease: UUID) -> Attempt:
    if attempt := _live(runner, lease).select_related("run__commit__repository", "run__setup").first():
        return attempt
    raise StaleLease


def renew(runner: Runner, lease: UUID, progress: Progress) -> None:
    if not _live(runner, lease).update(
        lease_expires_at=_expiry(), cases_done=progress.done, cases_total=progress.total
    ):
        raise StaleLease


def postpone(attempt: Attempt, seconds: float, why: str) -> None:
    """Back to the queue as the same attempt: waiting a day for a wheel would leave a thousand rows."""
    Attempt.objects.filter(pk=attempt.pk, state=Attempt.State.RUNNING, lease=attempt.lease).update(
        state=Attempt.State.QUEUED,
        runner=None,
        lease=None,
        started_at=None,
        problem=why,
        not_before=timezone.now() + timedelta(seconds=seconds),
    )


def requeue_expired() -> None:
    if not _could_not_renew():
        _take_back(Q(lease_expires_at__lte=timezone.now()), "The runner stopped renewing its lease.")


def revoke(runner: Runner, why: str) -> None:
    """End the runner's token and its login to the broker, and give its runs to others."""
    runner.token_digest, runner.seen_at = "", None
    runner.save(update_fields=["token_digest", "seen_at"])
    transaction.on_commit(logins.end_revoked)
    _take_back(Q(runner=runner), why)


def _take_back(which: Q, why: str) -> None:
    running = Attempt.objects.light().filter(which, state=Attempt.State.RUNNING)
    for run_id in list(running.values_list("run", flat=True)):
        with transaction.atomic():
            lock_run(run_id)
            if attempt := running.select_for_update(no_key=True).filter(run=run_id).first():
                attempts.end(attempt, Attempt.State.LOST, why)
                logger.info("Run %d was taken back: %s", run_id, why, extra={"run": run_id})


def _live(runner: Runner, lease: UUID) -> QuerySet[Attempt]:
    running = runner.attempts.filter(lease=lease, state=Attempt.State.RUNNING)
    return running if _could_not_renew() else running.filter(lease_expires_at__gt=timezone.now())


def _could_not_renew() -> bool:
    """No lease expires while the server has no room for renewals, nor for a lease's time after that."""
    lease_seconds: float = settings.OPWATCH_LEASE_SECONDS
    return disk.seconds_since_refusal() < lease_seconds + disk.RETRY_SECONDS


def _expiry() -> datetime:
    return timezone.now() + timedelta(seconds=settings.OPWATCH_LEASE_SECONDS)
