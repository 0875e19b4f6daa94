"""A runner's hold on an attempt: claimed, renewed, and taken back."""

from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from dashboard.models import Attempt, Runner
from dashboard.queue import attempts
from runner.protocol import ANY_REPOSITORY, Progress


class StaleLease(Exception):
    pass


def claimable(runner: Runner, architecture: str | None = None) -> QuerySet[Attempt]:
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
    return Attempt.objects.queue().filter(fits).exclude(not_before__gt=timezone.now())


def claim(runner: Runner, architecture: str) -> Attempt | None:
    while next_up := claimable(runner, architecture).values_list("pk", flat=True).first():
        taken = Attempt.objects.filter(pk=next_up, state=Attempt.State.QUEUED).update(
            state=Attempt.State.RUNNING,
            runner=runner,
            lease=uuid4(),
            lease_expires_at=_expiry(),
            started_at=timezone.now(),
            problem="",
        )
        if taken:
            return Attempt.objects.select_related("run__commit", "run__setup__repository").get(pk=next_up)
    return None


def held(runner: Runner, lease: UUID) -> Attempt:
    if attempt := _live(runner, lease).select_related("run__commit__repository").first():
        return attempt
    raise StaleLease


def renew(runner: Runner, lease: UUID, progress: Progress) -> None:
    if not _live(runner, lease).update(
        lease_expires_at=_expiry(), cases_done=progress.done, cases_total=progress.total
    ):
        raise StaleLease


def postpone(attempt: Attempt, seconds: float, why: str) -> None:
    """Back to the queue as the same attempt: waiting a day for a wheel would leave a thousand rows."""
    Attempt.objects.filter(pk=attempt.pk, state=Attempt.State.RUNNING).update(
        state=Attempt.State.QUEUED,
        runner=None,
        lease=None,
        started_at=None,
        problem=why,
        not_before=timezone.now() + timedelta(seconds=seconds),
    )


@transaction.atomic
def requeue_expired() -> None:
    _take_back(Q(lease_expires_at__lte=timezone.now()), "The runner stopped renewing its lease.")


@transaction.atomic
def revoke(runner: Runner, why: str) -> None:
    """End the runner's token, and give its runs to others."""
    runner.token_digest, runner.seen_at = "", None
    runner.save(update_fields=["token_digest", "seen_at"])
    _take_back(Q(runner=runner), why)


def _take_back(which: Q, why: str) -> None:
    for attempt in Attempt.objects.select_for_update().filter(which, state=Attempt.State.RUNNING):
        attempts.end(attempt, Attempt.State.LOST, why)


def _live(runner: Runner, lease: UUID) -> QuerySet[Attempt]:
    return runner.attempts.filter(
        lease=lease, state=Attempt.State.RUNNING, lease_expires_at__gt=timezone.now()
    )


def _expiry() -> datetime:
    return timezone.now() + timedelta(seconds=settings.OPWATCH_LEASE_SECONDS)
