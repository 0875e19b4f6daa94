"""Keeping up when runners fall behind: merged changes that wait are gathered into batches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import pairwise

from django.db import transaction
from django.db.models import F, QuerySet, Value
from django.utils import timezone

from dashboard.judging import tiers
from dashboard.judging.backlog import work_through
from dashboard.judging.batched import commits_of, taken_up
from dashboard.judging.verdicts import WAITING, advance
from dashboard.models import Attempt, Check, Repository, Run
from dashboard.models.lookups import ListHolds
from dashboard.queue.locks import lock_repository
from dashboard.queue.reuse import holds_whole_ops
from opcheck.core.verdict import Verdict

PATIENCE = 1 / 4
"""The share of its deadline for which routine work yields to open pull requests."""


def catch_up() -> None:
    work_through(Repository.objects.filter(pk__in=_routine().values("setup__repository")), _catch_up)


def batch_mates(run: Run) -> QuerySet[Check]:
    """The checks whose batch this run cuts, though they may not have asked for it.

    Without a result it cuts none. Gathering a batch withdraws a run for each of its changes.
    """
    if not (run.result_id and holds_whole_ops(run)):
        return Check.objects.none()
    alike = Check.objects.filter(setup=run.setup_id, platform=run.platform, tier=run.tier, keyword="")
    return alike.filter(ListHolds(F("batch"), Value(run.commit.sha)), only_ops=run.only_ops)


def _routine() -> QuerySet[Check]:
    return Check.objects.filter(verdict=Verdict.PENDING, asked_by="")


def _catch_up(repository: Repository) -> None:
    config = repository.config
    checks = _routine().filter(setup__repository=repository)
    late = timezone.now() - timedelta(minutes=config.batch_after_minutes)
    if checks.filter(asked_at__lte=late).exists():
        for stretch in _stretches(checks):
            if any(check.asked_at <= late for check in stretch):
                for start in range(0, len(stretch), config.batch_size):
                    _gather(stretch[start : start + config.batch_size])

    overdue = checks.filter(asked_at__lte=timezone.now() - PATIENCE * timedelta(hours=config.deadline_hours))
    starving = Attempt.objects.queue().filter(priority=Attempt.Priority.ROUTINE, run__checks__in=overdue)
    for pk in set(starving.values_list("pk", flat=True)):  # singly, so that it holds one row at a time
        starving.filter(pk=pk).update(priority=Attempt.Priority.BEHIND)


def _stretches(checks: QuerySet[Check]) -> Iterator[list[Check]]:
    """Checks of successive changes, oldest first, that wait only because no runner has had time for them."""
    unbuilt = Attempt.objects.queue().filter(not_before__isnull=False)  # waiting for a wheel
    waiting = (
        checks.filter(reason=WAITING, keyword="", scope="", change__placements__isnull=False)
        .exclude(change__base="")
        .exclude(runs__attempts__in=unbuilt)
        .annotate(branch=F("change__placements__branch"))
        .select_related("change__head", "setup")
        .order_by("branch", "change__placements__position")
    )
    queues: defaultdict[tuple[object, ...], list[Check]] = defaultdict(list)
    for check in {check.pk: check for check in waiting}.values():  # once, though it be on two branches
        queues[check.branch, check.variant, check.tier, check.setup_id, check.platform].append(check)
    for queue in queues.values():
        if queue[0].tier in tiers.nightly(queue[0].change.repository, queue[0].variant):
            continue  # a night's changes are a batch already
        line = commits_of(queue[0], list({sha for check in queue for sha in _ahead(check)}))
        begun = {line[place].sha for place in taken_up(queue[0], line)}
        idle = [check for check in queue if begun.isdisjoint(_ahead(check))]
        gaps = [
            at
            for at, (one, next_) in enumerate(pairwise(idle), 1)
            if one.change.head.sha != next_.change.base
        ]
        yield from (idle[start:end] for start, end in pairwise([0, *gaps, len(idle)]))


def _ahead(check: Check) -> list[str]:
    """The commits whose run would settle the upper end of the check's span."""
    head = check.change.head.sha
    return check.batch[check.batch.index(head) :] if check.batch else [head]


def _gather(checks: Sequence[Check]) -> None:
    line = [checks[0].change.base, *(check.change.head.sha for check in checks)] if len(checks) > 1 else []
    # The last first, so that the run at the batch's end is in the queue before any other leaves it.
    for check in reversed(checks):
        if check.batch != line:
            with transaction.atomic():
                lock_repository(check.change.repository_id)
                _routine().filter(pk=check.pk).update(batch=line)
                advance(check.pk)
