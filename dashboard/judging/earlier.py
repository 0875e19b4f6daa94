"""What the checks of earlier changes have found that bears on a later one's."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from django.db.models import Q, QuerySet

from dashboard.models import Attempt, CaseMove, Check, Placement
from opcheck.core.report import Report, Status
from opcheck.core.verdict import Move, Verdict

_DROPS = CaseMove.objects.filter(move__in=[Move.REGRESSED, Move.MUTED], after=Status.UNSUPPORTED)


def repeats_of(result: Attempt) -> Iterator[Report]:
    """Those made while the change that has it as its head was judged."""
    judged = Check.objects.filter(head=result).exclude(verdict=Verdict.PENDING)
    if not (runs := list(judged.filter(runs__confirming=True).values_list("runs", flat=True))):
        return iter(())
    repeats = Attempt.objects.filter(run__in=runs, run__commit__tree=result.run.commit.tree)
    return filter(None, (each.report for each in repeats.defer("packed_log").order_by("id")))


def repeats_of_timeouts(check: Check, base: Report, head: Report) -> Iterator[Report]:
    """The latest of the cases that time out on both sides, as they would on two slow runners."""
    on_base, on_head = (
        {case.id for case in side.cases if case.status is Status.TIMEOUT} for side in (base, head)
    )
    if not (late := on_base & on_head):
        return
    rows = CaseMove.objects.filter(
        Q(before=Status.TIMEOUT) | Q(after=Status.TIMEOUT),
        case_id__in=late,
        found_by__variant=check.variant,
        found_by__change__repository=check.change.repository_id,
        found_by__change__lt=check.change_id,
        found_by__change__placements__isnull=False,
    )
    by_result = defaultdict(set)
    for id, pk in dict(rows.order_by("found_by__change").values_list("case_id", "found_by__head")).items():
        by_result[pk].add(id)
    for result in Attempt.objects.light().filter(pk__in=by_result).select_related("run__commit"):
        for report in repeats_of(result):
            yield replace(
                report, cases=tuple(case for case in report.cases if case.id in by_result[result.pk])
            )


def dropped_before(check: Check) -> set[str]:
    """The cases whose support a change up to the check's baseline was blamed for dropping."""
    change, upto = check.change, Q(pk__in=[])
    placed = Placement.objects.filter(branch__repository=change.repository_id)
    for base in placed.filter(change__head__sha=change.base):
        upto |= Q(branch=base.branch_id, position__lte=base.position)
    drops = _DROPS.filter(
        found_by__variant=check.variant, found_by__change__placements__in=placed.filter(upto)
    )
    return set(drops.values_list("case_id", flat=True))


def judged_too_soon(check: Check) -> QuerySet[Check]:
    """Those that were judged while this one still waited for its repeats, and may read otherwise now."""
    restoring = CaseMove.objects.filter(
        move=Move.NEWLY_SUPPORTED,
        case_id__in=_DROPS.filter(found_by=check).values("case_id"),
        found_by__change__repository=check.change.repository_id,
    )
    later = Q(base=check.head_id) | Q(pk__in=restoring.values("found_by"))
    return Check.objects.filter(later).exclude(pk=check.pk).exclude(verdict=Verdict.PENDING)
