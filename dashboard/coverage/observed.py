"""The layers that come from running things: opcheck's results, and uploaded line reports."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.db.models import Max

from dashboard.coverage.lines import Lines
from dashboard.coverage.models import LineReport
from dashboard.coverage.snapshots import Square
from dashboard.insights.models import Reading
from dashboard.insights.queries.lanes import Standing, lanes_by_variant, own_standings, standings
from dashboard.insights.queries.points import Point
from dashboard.models import Change, Check
from opcheck.core.report import Status

# A dtype that some cases refuse, and in which others ran, is not refused.
_SEVERITY = {status: status.severity for status in Status} | {Status.UNSUPPORTED: 0}


@dataclass(frozen=True)
class Verified:
    """`statuses` holds the worst of each square, by op or API and whether it is the backward pass."""

    statuses: Mapping[tuple[str, bool], Mapping[Square, Status]]
    checks: Sequence[Check]


def verified_at(point: Point) -> Verified:
    """From each variant's latest results. Where those were of some cases only, earlier ones fill the gaps."""
    found = standings(lanes_by_variant(point.place.branch), point.place.position) if point.place else []
    found += [] if point.landed else own_standings(point.change)
    used = Check.objects.filter(pk__in=[each.of_id for side in found for each in side.readings])
    checks = list(
        used.select_related("setup", "change__head", "change__pull_request").order_by("variant", "-id")
    )
    recipes = {check.variant: check.setup.recipe for check in reversed(checks)}
    results = []
    for variant, recipe in recipes.items():
        readings = (each for side in reversed(found) if side.variant == variant for each in side.readings)
        packed = tuple((each.cases_id, each.statuses, each.inherited) for each in readings)
        results.append(("onednn" if recipe.mode == "onednn" else recipe.backend, packed))
    return Verified(_worst_by_square(tuple(results)), checks)


@lru_cache(maxsize=8)
def _worst_by_square(
    results: Iterable[tuple[str, Iterable[tuple[str, str, str]]]],
) -> Mapping[tuple[str, bool], Mapping[Square, Status]]:
    """Of each device's readings. Most changes repeat the statuses of the one before."""
    statuses: dict[tuple[str, bool], dict[Square, Status]] = defaultdict(dict)
    for device, packed in results:
        readings = [Reading(cases_id=ids, statuses=letters, inherited=ops) for ids, letters, ops in packed]
        for kind, status in Standing("", [], readings).checked_kinds():
            if status is not Status.SKIPPED:
                op, direction, dtype = kind.split("/")
                known = statuses[op, direction == "backward"]
                square = device, dtype
                known[square] = worst(status, known[square]) if square in known else status
    return dict(statuses)


def worst(*statuses: Status) -> Status:
    return max(statuses, key=_SEVERITY.__getitem__)


def line_reports_at(point: Point) -> list[LineReport]:
    """The latest of each name."""
    reported = Change.objects.filter(point.so_far(), head__in=LineReport.objects.values("commit"))
    newest = reported.values_list("head__line_reports__name").annotate(Max("pk"))
    with_commit = LineReport.objects.select_related("commit").defer("changed")
    return [with_commit.get(name=name, commit__headed=change) for name, change in sorted(newest)]


def lines_by_op(reports: Sequence[LineReport]) -> dict[str, Lines]:
    """Line numbers hold for one commit, so each file's come from the newest commit that has them."""
    ops: dict[str, dict[str, tuple[int, Lines]]] = defaultdict(dict)
    for report in sorted(reports, key=lambda each: each.commit_id):
        for op, lines in report.lines_by_op.items():
            for path, part in lines.by_file:
                commit, known = ops[op].get(path, (0, part))
                ops[op][path] = (
                    report.commit_id,
                    Lines.merged([known, part]) if commit == report.commit_id else part,
                )
    return {op: Lines.merged(part for _, part in files.values()) for op, files in ops.items()}
