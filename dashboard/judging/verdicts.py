"""Bringing a check's verdict, and its change's, up to date with the runs."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Mapping

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from dashboard.exercised import storing
from dashboard.judging import earlier, platforms, touched_checks
from dashboard.judging.backlog import work_through
from dashboard.judging.batched import BatchInquiry
from dashboard.judging.evaluation import Inquiry, NoAnswer, Waiting
from dashboard.judging.uploaded import UploadInquiry
from dashboard.models import Attempt, CaseMove, Change, Check, Run
from dashboard.models.bisections import Bisection
from dashboard.models.checks import TOUCHED
from dashboard.queue import attempts
from dashboard.queue.locks import lock_repository
from dashboard.signals import change_judged, touched_ops_wanted
from opcheck.core.sketch import drift_in_words
from opcheck.core.verdict import NO_VALUES, Comparison, Move, Verdict

# No verdict until all results are in, and nothing green while one variant has no answer.
_PRECEDENCE = (
    Verdict.PENDING,
    Verdict.REGRESSION,
    Verdict.INCONCLUSIVE,
    Verdict.FIXED,
    Verdict.UNCHANGED,
    Verdict.NOT_RUN,
)
WAITING = "Waiting for results."
SAME_STATUS = (Move.ALREADY_FAILING, Move.BITS_CHANGED)
"""Counted, and read from the reports when someone looks. Thousands of changes would repeat their rows."""


@transaction.atomic
def advance(check_id: int, result_id: int | None = None, read_ahead: Mapping[int, Attempt] = {}) -> None:
    """Queue what the check needs next, or judge it. Safe to call at any time, and twice.

    Where it is called for a new result, a verdict that rests on that result already is left as it is.
    """
    asked = Check.objects.filter(pk=check_id)
    for repository_id in asked.values_list("change__repository", flat=True):
        lock_repository(repository_id)
    check = asked.select_related(
        "setup", "change__repository", "change__head", "change__pull_request"
    ).first()
    if check is None or _rests_on(check, result_id):
        return
    change = check.change
    awaited = stored = set(check.runs.only("pk"))
    was_pending = check.verdict == Verdict.PENDING
    follows = check.scope == TOUCHED and touched_checks.waiting_for_quick().contains(check)
    inquiry, comparison = (Inquiry(check), None) if follows else _inquire(check, read_ahead)
    reason = WAITING
    if check.setup.uploaded:
        reason = (
            "Waiting for the upload of the baseline's report." if inquiry.head else "Waiting for an upload."
        )
    elif follows:
        reason = "Waiting for the quick tier."
    elif comparison is None:
        slots = platforms.fit_for(check, platforms.serving(check.setup, check.tier))
        if not slots:
            reason = f"No {_runner_needed(check)} is attached."
        elif check.platform not in slots:
            awaited = awaited | set(inquiry.runs)
            check.platform = platforms.choose(check, slots)
            inquiry, comparison = _inquire(check, {})
    if comparison is None and check.verdict not in (Verdict.PENDING, Verdict.INCONCLUSIVE):
        check.deadline = change.repository.deadline()  # a rerun of its baseline has raised a new question
    if comparison is None and not follows and timezone.now() >= check.deadline:
        comparison = Comparison(obstacle=f"The results missed their deadline. {reason}")
    _record(check, inquiry, comparison, reason)
    if stored != set(inquiry.runs):
        check.runs.set(inquiry.runs)
    if dropped := awaited - set(inquiry.runs):
        withdraw(dropped, check.cancelled_by)
    # The ops of an op file are known only from a report.
    if check.awaits_ops and comparison is None and not (follows and check.setup.has_ops_file):
        transaction.on_commit(lambda: touched_ops_wanted.send(Check, check_id=check_id), robust=True)
    sum_up(change)
    for follower in touched_checks.followers(check).values_list("pk", flat=True):
        change.checks.filter(pk=follower).update(deadline=change.repository.deadline())
        advance(follower)
    if was_pending and comparison and check.head_id and any(run.confirming for run in inquiry.runs):
        for later in earlier.judged_too_soon(check).values_list("pk", flat=True):
            advance(later)


def _rests_on(check: Check, result_id: int | None) -> bool:
    results = {check.head_id, check.base_id, check.timed_id} - {None}
    return check.verdict != Verdict.PENDING and result_id in results


def sum_up(change: Change) -> None:
    rows = change.checks.values_list("verdict", "scope", "warning", "counts")
    checks = {(verdict, scope) for verdict, scope, *_ in rows}
    if any(verdict == Verdict.REGRESSION for verdict, _ in checks):
        checks.discard((Verdict.PENDING, TOUCHED))  # it can only add cases to the blame
    change.verdict = overall(verdict for verdict, _ in checks)
    change.results_changed = any(Move.RESULTS_CHANGED in counts for *_, counts in rows)
    change.warned = any(warning for *_, warning, _ in rows)
    if change.verdict != Verdict.PENDING and (outcome := storing.update(change)):
        change.unreached = bool(outcome.missed)
    change.save(update_fields=["verdict", "results_changed", "warned", "unreached"])
    change_judged.send(Change, change=change)


def _runner_needed(check: Check) -> str:
    backend = check.setup.backend
    if check.tier not in platforms.tiers_offered(backend):
        return f"{backend} runner that offers the {check.tier} tier"
    needs = {
        "a working sandbox": check.change.needs_sandbox,
        "support for op files": check.setup.has_ops_file,
    }
    wanted = " and ".join(need for need, applies in needs.items() if applies)
    return f"{backend} runner with {wanted}" if wanted else f"{backend} runner"


def overall(verdicts: Iterable[str]) -> Verdict:
    return min(map(Verdict, verdicts), key=_PRECEDENCE.index, default=Verdict.NOT_RUN)


def _inquiry_for(check: Check) -> Inquiry:
    if check.setup.uploaded:
        return UploadInquiry(check)
    return BatchInquiry(check) if check.batch else Inquiry(check)


def _inquire(check: Check, read_ahead: Mapping[int, Attempt]) -> tuple[Inquiry, Comparison | None]:
    inquiry = _inquiry_for(check)
    inquiry.read_ahead = read_ahead
    if check.cancelled_by:
        return inquiry, Comparison(obstacle=f"Cancelled by {check.cancelled_by}.")
    if check.touched and not check.only_ops and (why_not := touched_checks.choose_ops(check)):
        return inquiry, Comparison(obstacle=why_not)
    if check.awaits_ops or not (check.setup.uploaded or platforms.fit_for(check, Counter([check.platform]))):
        return inquiry, None
    try:
        return inquiry, inquiry.comparison() if check.platform else None
    except Waiting:
        return inquiry, None
    except NoAnswer as reason:
        return inquiry, Comparison(obstacle=str(reason) or "The run gave no result.")


def _record(check: Check, inquiry: Inquiry, comparison: Comparison | None, waiting_for: str) -> None:
    cases = comparison.cases if comparison else ()
    if comparison is None:
        check.verdict = Verdict.PENDING
        check.reason, check.warning = waiting_for, ""
        check.judged_at = None
    else:
        check.verdict = comparison.verdict
        check.rerunning = False
        check.judged_at = check.judged_at or timezone.now()
        check.reason = comparison.reason
        check.warning = " ".join(filter(None, [inquiry.warning, comparison.warning]))
        # Nobody asked for these ops, which this device may lack or be too small for. The other checks answer.
        idle = check.reason == NO_VALUES or (check.touched and not (check.only_ops or check.cancelled_by))
        if check.scope == TOUCHED and check.verdict == Verdict.INCONCLUSIVE and idle:
            check.verdict = Verdict.NOT_RUN
    if inquiry.inferred_from:
        inferred = f"Inferred from a batch of {inquiry.inferred_from} changes in which no case moved."
        check.reason = f"{inferred} {comparison.reason if comparison else ''}".strip()
    check.inferred_from = inquiry.inferred_from
    check.head, check.base, check.timed = inquiry.head, inquiry.base, inquiry.timed
    check.counts = dict(Counter(case.move for case in cases))
    check.save(
        update_fields=[
            "platform",
            "deadline",
            "verdict",
            "reason",
            "warning",
            "judged_at",
            "head",
            "base",
            "timed",
            "counts",
            "inferred_from",
            "rerunning",
        ]
    )
    check.passed_over.set(inquiry.passed_over)
    check.moves.all().delete()
    CaseMove.objects.bulk_create(
        CaseMove(
            found_by=check,
            case_id=case.id,
            move=case.move,
            before=case.before.status,
            after=case.after.status,
            note=f"Changed {drift_in_words(case.drift)}." if case.move is Move.RESULTS_CHANGED else case.note,
        )
        for case in cases
        if case.move not in SAME_STATUS
    )


def concerned_with(run: Run) -> QuerySet[Check]:
    """Those that the run's end may take further.

    A check gets nowhere until the end of its head's run has advanced it. That locks the baseline's run too,
    so it either sees the baseline's result, or has noted its head before there is one.
    """
    awaits_its_head = Q(verdict=Verdict.PENDING, head=None, batch=[])
    return run.checks.filter(~awaits_its_head | Q(change__head__tree=run.commit.tree))


def advance_after(run: Run, check_id: int) -> None:
    """The two sides are read before the repository is locked. A stored report never changes."""
    results = Attempt.objects.filter(run__checks=check_id, run__result=F("pk"), run__against=None)
    sides = results.filter(run__confirming=False).defer("packed_report", "packed_index", "packed_log")[:2]
    for side, other in itertools.permutations(sides, 2):
        side.beside(other)
    advance(check_id, run.result_id, {side.pk: side for side in sides})


def withdraw(runs: Iterable[Run], cancelled_by: str) -> None:
    """Cancel the runs that no check waits for any longer."""
    unwanted = Attempt.objects.active().filter(run__in=runs).exclude(run__checks__verdict=Verdict.PENDING)
    for attempt in unwanted.exclude(run__bisections__state=Bisection.State.SEARCHING).light():
        if cancelled_by:
            attempts.end(attempt, Attempt.State.CANCELLED, f"Cancelled by {cancelled_by}.")
        else:
            attempts.end(attempt, Attempt.State.WITHDRAWN, "No change waits for it any longer.")


def advance_stalled() -> None:
    """Advance the pending checks that no finishing run will: overdue, without a runner, or forgotten."""
    pending = Check.objects.filter(verdict=Verdict.PENDING).select_related("setup__repository", "change")
    in_the_queue = set(pending.filter(runs__attempts__state__in=Attempt.ACTIVE).values_list("pk", flat=True))
    serving = functools.cache(platforms.serving)
    now = timezone.now()
    due = []
    for check in pending.exclude(pk__in=touched_checks.waiting_for_quick()):
        slots = platforms.fit_for(check, serving(check.setup, check.tier))
        says_no_runner = check.reason != WAITING
        if check.setup.uploaded:
            stalled = False
        elif slots:
            stalled = says_no_runner or check.platform not in slots or check.pk not in in_the_queue
        else:
            stalled = not says_no_runner or (bool(check.platform) and check.pk not in in_the_queue)
        if stalled or now >= check.deadline:
            due.append(check.pk)
    still_due = (pk for pk in due if pending.filter(pk=pk).exists())  # others are judging meanwhile
    work_through(still_due, advance)
