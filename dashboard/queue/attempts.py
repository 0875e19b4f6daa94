"""Putting attempts in the queue and ending them."""

import hashlib
import json
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from dashboard.models import Attempt, Change, Commit, Run, Setup
from dashboard.queue.locks import lock_run
from dashboard.signals import run_finished, run_queued
from opcheck.core.selection import Selection

MOST_LOSSES = 5
"""A run that takes down this many runners in a row is not handed to another."""


@transaction.atomic(savepoint=False)
def find_run(
    setup: Setup,
    platform: str,
    commit: Commit,
    selection: Selection,
    apart: Sequence[int | str] = (),
    *,
    confirming: bool = False,
    against: Commit | None = None,
    fuzz_seconds: int = 0,
    pairing: str = "",
    patience: int = 1,
    traces: Change | None = None,
) -> Run:
    """The one run for these, locked. `apart` is whatever else sets it apart from its like."""
    # A wheel or an upload belongs to its commit: another with the same tree may have been built otherwise.
    by_commit = setup.recipe.wheel or setup.uploaded
    sources = [each.sha if by_commit else each.tree for each in (commit, against) if each]
    cases = [selection.tier, selection.keyword, selection.ops, selection.ids, selection.repeats]
    identity = json.dumps([setup.pk, platform, sources, cases, apart])
    run, _ = Run.objects.select_for_update(no_key=True).get_or_create(
        key=hashlib.sha256(identity.encode()).hexdigest(),
        defaults={
            "setup": setup,
            "commit": commit,
            "against": against,
            "platform": platform,
            "tier": selection.tier,
            "keyword": selection.keyword,
            "only_ops": selection.ops,
            "case_ids": selection.ids,
            "repeats": selection.repeats,
            "confirming": confirming,
            "fuzz_seconds": fuzz_seconds,
            "pairing": pairing,
            "patience": patience,
            "traces": traces,
        },
    )
    return run


@transaction.atomic(savepoint=False)
def enqueue(run: Run, reason: str, priority: int, asked_by: str = "", case_ids: Sequence[str] = ()) -> bool:
    """False if the run is already queued or running."""
    lock_run(run.pk)
    _, created = (
        run.attempts.active()
        .light()
        .get_or_create(
            run=run,
            defaults={"reason": reason, "priority": priority, "asked_by": asked_by, "case_ids": case_ids},
        )
    )
    if created:
        transaction.on_commit(lambda: run_queued.send(Run, backend=run.setup.backend), robust=True)
    return created


@transaction.atomic(savepoint=False)
def end(attempt: Attempt, state: Attempt.State, problem: str = "") -> bool:
    """False if the attempt has moved on since it was read. A lost attempt is followed by another."""
    lock_run(attempt.run_id)
    now = timezone.now()
    unmoved = Attempt.objects.active().filter(pk=attempt.pk, state=attempt.state, lease=attempt.lease)
    if not unmoved.update(state=state, problem=problem, ended_at=now):
        return False
    attempt.state, attempt.problem, attempt.ended_at = state, problem, now
    run = attempt.run
    if state == Attempt.State.LOST and not _keeps_getting_lost(run):
        enqueue(run, attempt.reason, attempt.priority, attempt.asked_by, attempt.case_ids)
    else:
        transaction.on_commit(lambda: run_finished.send(Run, run=run), robust=True)
    return True


def _keeps_getting_lost(run: Run) -> bool:
    latest = list(run.attempts.order_by("-id").values_list("state", flat=True)[:MOST_LOSSES])
    return latest == [Attempt.State.LOST] * MOST_LOSSES
