"""Why did this case fail?"""

from dataclasses import dataclass, replace

from dashboard.insights.excerpts import StoredReport
from dashboard.insights.layouts import layout_of
from dashboard.insights.models import Lane, Reading
from dashboard.insights.packing import STATUSES
from dashboard.insights.queries import series
from dashboard.insights.queries.beginnings import Beginning, beginning
from dashboard.insights.queries.culprits import Origin, onsets, origins
from dashboard.insights.queries.lanes import Standing, lanes_by_variant, own_standings, standings
from dashboard.insights.queries.mutes import Muting, mute_of, mutes_in_force
from dashboard.insights.queries.points import Point
from dashboard.insights.queries.refs import ChangeRef, refs_by_id
from dashboard.insights.repro import command_for, log_about, script_command
from dashboard.models import Attempt, Bisection, Branch, Check
from dashboard.models.packed_numbers import number_of, unpack_codes
from opcheck.core.report import CaseResult, Status
from opcheck.core.selection import Tier
from opcheck.core.verdict import Move

LOG_LINES = 40


@dataclass(frozen=True)
class Search:
    """A bisection."""

    id: int
    state: str
    reason: str
    asked_by: str
    culprit: ChangeRef | None


@dataclass(frozen=True)
class CaseStory:
    result: CaseResult
    variant: str
    statuses: dict[str, str]
    """By variant."""
    at: ChangeRef
    """The change whose results these are."""
    on_branch: bool
    inferred: bool
    check: int
    run: int
    attempt: int
    move: str
    note: str
    origin: Origin | None
    can_bisect: bool
    bisections: list[Search]
    mute: Muting | None
    window: series.Window | None
    errors: list[series.Line]
    """The error over its bound along the branch, by variant."""
    command: str
    has_script: bool
    log: str
    not_run_at: ChangeRef | None = None
    """The change that was asked about, by default the tip, if it has no result of this case."""
    no_import_at: ChangeRef | None = None
    """A change after `at` at which the framework does not import, if that is the latest by then."""
    began: Beginning | None = None
    """It comes with `origin`."""
    script_command: str = ""


def case_story(
    branch: Branch,
    id: str,
    variant: str = "",
    point: Point | None = None,
    span: int = 300,
    before: int | None = None,
) -> CaseStory | None:
    """At `point`, by default in the branch's latest results; by default on a variant where it does worst."""
    repository, lanes = branch.repository, lanes_by_variant(branch)
    found = _standings_with(id, lanes, point)
    if not found:
        return None
    held = {name: [each for each in side.readings if _holds(each, id)] for name, side in found.items()}
    statuses = {
        name: STATUSES[own[0].statuses[layout_of(own[0].cases_id).only(id)]] for name, own in held.items()
    }
    variant = variant if variant in found else max(statuses, key=lambda name: _gravity(statuses[name]))
    reading, latest = held[variant][0], found[variant].latest
    # A recheck has no check of its own tier. The last one that ran the case tells how to run it again.
    judged = next((each for each in held[variant] if not each.recheck_id), reading)
    check = Check.objects.select_related("setup", "head").get(pk=judged.of_id)
    attempt = _attempt(reading, check)
    report = StoredReport(attempt)
    if attempt is None or (result := report.cases([id]).get(id)) is None:
        return None

    on_branch = reading.placement_id is not None
    moves = check.moves.none() if reading.baseline or reading.recheck_id else check.moves.filter(case_id=id)
    move, note, was = moves.values_list("move", "note", "before").first() or ("", "", "")
    searches = Bisection.objects.filter(branch=branch, case_id=id, variant=variant)
    bisections = list(searches.select_related("confirmation")[:3])
    culprits = {
        each.pk: each.confirmation.change_id for each in bisections if each.confirmation and each.culprit
    }
    asked = point.change.pk if point else _tip(branch, reading)
    changes = refs_by_id(repository, [reading.change_id, latest.change_id, asked, *culprits.values()])
    origin = began = None
    if move == Move.REGRESSED:
        origin = Origin(changes[reading.change_id], None, 1 + check.passed_over.count())
        began = Beginning(was, result.status)
    elif point is None or point.place:
        position = reading.position if on_branch or not point or not point.place else point.place.position
        if onset := onsets(lanes.get(variant, []), {id: result.status}, position).get(id):
            origin = origins(branch, {onset})[onset]
            began = beginning(branch, lanes[variant], id, onset, result.status, position)

    tier = reading.lane.tier if reading.recheck_id else check.tier
    window, errors = _errors(branch, lanes, id, span, before or _showing(point, span))
    return CaseStory(
        result=result,
        variant=variant,
        statuses=dict(statuses),
        at=changes[reading.change_id],
        on_branch=on_branch,
        inferred=reading.inferred,
        check=check.pk,
        run=attempt.run_id,
        attempt=attempt.pk,
        move=move,
        note=note,
        origin=origin,
        can_bisect=not (judged.baseline or judged.recheck_id)
        and result.status.fails
        and not check.setup.uploaded
        and (origin is None or origin.last_good is not None)
        and all(each.state != Bisection.State.SEARCHING for each in bisections),
        bisections=[
            Search(each.pk, each.state, each.reason, each.asked_by, changes.get(culprits.get(each.pk, 0)))
            for each in bisections
        ],
        mute=mute_of(mutes_in_force(repository), id, variant),
        window=window,
        errors=errors,
        command=command_for(check, id, report.about.target, tier),
        has_script=not Tier(tier).in_slabs and not check.setup.uploaded,
        log=log_about(id, attempt.log, LOG_LINES),
        not_run_at=changes[asked] if asked != reading.change_id else None,
        no_import_at=None
        if latest.imports or latest.change_id == reading.change_id
        else changes[latest.change_id],
        began=began,
        script_command=script_command(check),
    )


def _standings_with(id: str, lanes: dict[str, list[Lane]], point: Point | None) -> dict[str, Standing]:
    """By variant, those that hold the case: the change's own, or else with the nearest before it."""

    def holding(sides: list[Standing]) -> dict[str, Standing]:
        return {side.variant: side for side in sides if any(_holds(each, id) for each in side.readings)}

    own = own_standings(point.change) if point else []
    found = holding(own)
    if not found and (point is None or point.place):
        found = holding(standings(lanes, point.place.position if point and point.place else None))
        for side in own:
            if earlier := found.get(side.variant):
                found[side.variant] = replace(earlier, readings=side.readings + earlier.readings)
    return {name: found[name] for name in dict.fromkeys([*lanes, *sorted(found)]) if name in found}


def _attempt(reading: Reading, check: Check) -> Attempt | None:
    if reading.recheck:
        return reading.recheck.run.result
    # While it is rerun, a check has its reading still, and may have no head.
    return check.base if reading.baseline else check.head or _last_head(check)


def _tip(branch: Branch, reading: Reading) -> int:
    if reading.position == branch.length - 1:
        return reading.change_id
    return branch.placements.get(position=branch.length - 1).change_id


def _holds(reading: Reading, id: str) -> bool:
    return bool(reading.statuses[layout_of(reading.cases_id).only(id)])


def _last_head(check: Check) -> Attempt | None:
    runs = check.runs.filter(commit__tree=check.change.head.tree, confirming=False, against=None)
    return Attempt.objects.filter(pk__in=runs.values("result")).last()


def _gravity(status: Status) -> tuple[bool, bool, bool]:
    return status.fails, status is Status.IMPRECISE, status.works


def _showing(point: Point | None, span: int) -> int | None:
    """The end of a window that has the point in its middle."""
    return point.place.position + span // 2 if point and point.place else None


def _errors(
    branch: Branch, by_variant: dict[str, list[Lane]], id: str, span: int, before: int | None
) -> tuple[series.Window | None, list[series.Line]]:
    lanes = [lane for own in by_variant.values() for lane in own]
    if (window := series.window(lanes, min(span, series.SPANS[-1]), before)) is None:
        return None, []
    names = {lane.pk: lane.variant for lane in lanes}
    samples: dict[str, dict[int, series.Sample]] = {name: {} for name in by_variant}
    for _, rows in series.slices(series.within(lanes, window), lambda layout: layout.only(id)):
        for lane, position, packed, letter in rows:
            if letter not in "us":
                value = number_of(unpack_codes(packed)[0])
                samples[names[lane]][position] = series.Sample(position, value, STATUSES[letter])
    [lines] = series.lines(branch, [{name: list(own.values()) for name, own in samples.items()}], most=90)
    return window, lines
