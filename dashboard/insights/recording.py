"""Bringing the indexes up to date with a change's checks. Every step may be taken twice."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from django.db import transaction

from dashboard.insights.check_excerpts import source_of, store_excerpt
from dashboard.insights.gaps import breakage, note_gaps
from dashboard.insights.layouts import store_layout
from dashboard.insights.models import Breakage, CaseList, Lane, PlacedVerdict, Reading, Recheck, Unread
from dashboard.insights.packing import count_failing
from dashboard.models import Attempt, Branch, Change, Check, Placement
from dashboard.models.outlines import Outline
from dashboard.models.packed_numbers import pack_numbers
from opcheck.core.report import Report, Status
from opcheck.core.report_json import CASE_ID
from opcheck.core.verdict import Move, Verdict

_BLAMING = (Move.REGRESSED, Move.MUTED)


def note_verdict(change: Change) -> None:
    """The caller holds the change's lock, so the last verdict to be written is the latest."""
    PlacedVerdict.objects.bulk_create(
        [_placed(placement, change.verdict) for placement in change.placements.all()],
        update_conflicts=True,
        unique_fields=["placement"],
        update_fields=["verdict"],
    )
    _mark_unread([change.pk])


@transaction.atomic
def note_placements(branch: Branch) -> None:
    """Changes can come to a branch with their verdicts: by a fast-forward, or on a new branch."""
    judged = branch.repository.changes.filter(verdict__in=set(Verdict) - {Verdict.NOT_RUN})
    placements = list(branch.placements.filter(change__in=judged, judged=None).select_related("change"))
    PlacedVerdict.objects.bulk_create(
        [_placed(each, each.change.verdict) for each in placements], ignore_conflicts=True
    )
    _mark_unread(each.change_id for each in placements)


@transaction.atomic
def read_change(change_id: int) -> list[Reading]:
    """Gives the new readings of its head.

    A pending check keeps the reading that it had: a rerun does not make a broken trunk look whole.
    """
    Unread.objects.filter(pk=change_id).delete()
    checks = (
        Check.objects.filter(change=change_id)
        .exclude(verdict=Verdict.PENDING)
        .select_related("change__repository", "head", "base")
        .defer(
            *(f"{side}__packed_{part}" for side in ("head", "base") for part in ("report", "index", "log"))
        )
    )
    placements: list[Placement | None] = [*Placement.objects.filter(change=change_id).order_by("branch")]
    if placements:
        Reading.objects.filter(of__change=change_id, placement=None).delete()
    new = []
    # Lanes are locked in one order by everyone.
    for check in checks.order_by("variant", "tier"):
        new += [_read_check(check, placement) for placement in placements or [None]]
        store_excerpt(check)
    return [each for each in new if each]


@transaction.atomic
def read_recheck(recheck: Recheck) -> None:
    """Only the cases that ran: the others keep the failure that is known of them."""
    lane = Lane.objects.select_for_update(no_key=True).get(pk=recheck.lane_id)
    report = recheck.run.result.report if recheck.run.result else None
    ran = tuple(case for case in report.cases if case.status is not Status.SKIPPED) if report else ()
    if report and ran:
        Reading.objects.filter(recheck=recheck).delete()
        reading = reading_of(replace(report, cases=ran), {})
        reading.of_id, reading.lane, reading.recheck = recheck.follows_id, lane, recheck
        reading.placement, reading.position = recheck.placement, recheck.placement.position
        reading.narrowed = True
        reading.save()
        note_gaps(lane, reading.position)


def _read_check(check: Check, placement: Placement | None) -> Reading | None:
    lane, _ = Lane.objects.select_for_update(no_key=True).get_or_create(
        repository_id=check.change.repository_id,
        branch_id=placement.branch_id if placement else None,
        variant=check.variant,
        tier=check.tier,
    )
    source = source_of(check)
    earlier = check.readings.filter(lane=lane)
    if source in (sources := set(earlier.values_list("source", flat=True))):
        return None
    if sources:
        earlier.delete()
    reading, report = None, check.head.abridged() if check.head else None
    if check.head and report and (report.cases or report.import_error):
        timings = check.timed.timings if check.timed else []
        reading = _reading_from(check.head, {each.id: each.head_seconds for each in timings})
        reading.inferred = bool(check.inferred_from) and check.head.run.commit.tree != check.change.head.tree
        _store(reading, report, check, lane, placement, source)
        if placement:
            _note_blame(reading)
            _read_baseline(check, lane, placement, source)
    if placement:
        note_gaps(lane, placement.position)
    return reading


def _read_baseline(check: Check, lane: Lane, after: Placement, source: str) -> None:
    """The first of a stretch of judged changes would otherwise have nothing before it to be seen against."""
    if check.base is None:
        return
    earlier = Placement.objects.filter(branch=after.branch_id, position__lt=after.position)
    if check.inferred_from:
        positions = earlier.filter(change__head=check.base.run.commit_id).values_list("position", flat=True)
        position = positions.first()
    else:
        position = after.position - 1 - check.passed_over.count()
    if position is None or position < 0:
        return
    there = set(lane.readings.filter(position=position, recheck=None).values_list("narrowed", flat=True))
    if False in there or (placement := earlier.filter(position=position).first()) is None:
        return
    if (report := check.base.abridged()) and report.cases and not (there and _is_narrowed(check, report)):
        timings = check.timed.timings if check.timed and not check.inferred_from else []
        reading = _reading_from(check.base, {each.id: each.base_seconds for each in timings})
        reading.baseline = True
        _store(reading, report, check, lane, placement, source)
        note_gaps(lane, placement.position)


def reading_of(report: Report, seconds: Mapping[str, float]) -> Reading:
    """Unsaved, and in no lane yet."""
    store_layout(case.id for case in report.cases)
    return _reading(Outline.of(report), seconds)


def _reading_from(attempt: Attempt, seconds: Mapping[str, float]) -> Reading:
    """Its report is read only if no earlier one had the same cases."""
    if attempt.outline and CaseList.objects.filter(pk=attempt.outline.case_list).exists():
        return _reading(attempt.outline, seconds)
    return reading_of(attempt.report or Report(), seconds)


def _reading(outline: Outline, seconds: Mapping[str, float]) -> Reading:
    timed = store_layout(filter(CASE_ID.fullmatch, seconds))
    return Reading(
        inferred=False,
        inherited="\n".join(outline.report.inherited),
        imports=not outline.report.import_error,
        failing=count_failing(outline.statuses),
        cases_id=outline.case_list,
        statuses=outline.statuses,
        errors=outline.errors,
        timed_id=timed.digest,
        times=pack_numbers([seconds[id] for id in timed.ids]),
    )


def _store(
    reading: Reading, report: Report, check: Check, lane: Lane, placement: Placement | None, source: str
) -> None:
    reading.of, reading.lane, reading.placement, reading.source = check, lane, placement, source
    reading.position = placement.position if placement else check.change_id
    reading.narrowed = _is_narrowed(check, report)
    if not reading.narrowed:
        lane.readings.filter(position=reading.position, baseline=True).delete()
    reading.save()


def _is_narrowed(check: Check, report: Report) -> bool:
    """The ops that a variant's settings keep it to are its whole suite. An upload names its own."""
    variant = check.change.repository.config.variants.get(check.variant)
    ops = set(check.only_ops or report.selection.ops)
    return bool(check.keyword or (ops and ops != set(variant.ops if variant else ())))


def _note_blame(reading: Reading) -> None:
    blaming = reading.of.moves.filter(move__in=_BLAMING)
    blames = any(move in reading.of.counts for move in _BLAMING)
    moves = list(blaming.values_list("case_id", "before", "after")) if blames else []
    if not reading.imports and reading.of.verdict == Verdict.REGRESSION:
        moves.append(("", "", Status.ERROR))
    Breakage.objects.bulk_create(breakage(reading, *move) for move in moves)


def _placed(placement: Placement, verdict: str) -> PlacedVerdict:
    return PlacedVerdict(
        placement=placement, branch_id=placement.branch_id, position=placement.position, verdict=verdict
    )


def _mark_unread(change_ids: Iterable[int]) -> None:
    Unread.objects.bulk_create([Unread(change_id=each) for each in change_ids], ignore_conflicts=True)
