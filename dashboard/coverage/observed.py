"""The layers that come from running things: opcheck's results, and uploaded line reports."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db.models import Max

from dashboard.coverage.lines import Lines
from dashboard.coverage.models import LineReport
from dashboard.coverage.points import Point
from dashboard.coverage.snapshots import Square
from dashboard.models import Check
from opcheck.report import Status

_NARROWED_CHECKS = 5


@dataclass(frozen=True)
class Verified:
    """`statuses` holds the worst of each square, by the suite's op and whether it is the backward pass."""

    statuses: Mapping[tuple[str, bool], Mapping[Square, Status]]
    checks: Sequence[Check]


def verified_at(point: Point) -> Verified:
    """From each variant's latest results. Where those were of some cases only, earlier ones fill the gaps."""
    checks = Check.objects.filter(point.so_far("change"), head__isnull=False)
    statuses: dict[tuple[str, bool], dict[Square, Status]] = defaultdict(dict)
    used = []
    for variant in checks.order_by("variant").values_list("variant", flat=True).distinct():
        latest = checks.filter(variant=variant).order_by("-change", "keyword", "id")
        cases: dict[str, Status] = {}
        for check in latest.select_related("setup", "change__head", "change__pull_request")[
            :_NARROWED_CHECKS
        ]:
            if report := check.head and check.head.report:
                cases = {case.id: case.status for case in report.cases} | cases
                used.append(check)
            if not check.keyword:
                break
        device = "onednn" if check.setup.recipe.mode == "onednn" else check.setup.recipe.backend
        for case, status in cases.items():
            if (status.works or status.fails) and case.count("/") > 2:
                op, direction, dtype, _ = case.split("/", 3)
                known = statuses[op, direction == "backward"]
                known[device, dtype] = worst(status, known.get((device, dtype), status))
    return Verified(dict(statuses), used)


def worst(*statuses: Status) -> Status:
    return max(statuses, key=lambda status: status.severity)


def line_reports_at(point: Point) -> list[LineReport]:
    """The latest of each name."""
    reports = LineReport.objects.filter(point.so_far("commit__headed"))
    newest = reports.values_list("name").annotate(Max("commit__headed"))
    with_commit = LineReport.objects.select_related("commit").defer("changed")
    return [with_commit.get(name=name, commit__headed=change) for name, change in newest.order_by("name")]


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
