"""Which of a change's touched ops its checks covered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from django.db.models import F

from dashboard.coverage.models import Assessment
from dashboard.coverage.recorded import latest_of, replayed_by
from dashboard.models import NewApis, OpSummary
from opcheck.registry.impact import checked_with_apis
from opcheck.registry.recorded import RecordedApis


def checked_and_not(assessment: Assessment) -> tuple[dict[str, list[str]], list[str]]:
    """The checked ones come with the variants that ran some of their cases, or none before any has."""
    ops = {each.op: each.checked_by for each in assessment.ops.all()}
    if not (ops or assessment.functions):
        return {}, []
    change = assessment.change
    checks = list(change.checks.select_related("setup").annotate(head_run=F("head__run")).order_by("-id"))
    variants: dict[int, set[str]] = defaultdict(set)
    for check in checks:
        if check.head_run:
            variants[check.head_run].add(check.variant)
    recorded = replayed_by(checks) if checks else latest_of(change.repository)
    added = list(NewApis.objects.filter(run__in=list(variants))) if recorded.ops_of else []
    new = RecordedApis(call for each in added for call in each.calls)
    ops = checked_with_apis(ops, assessment.functions, lambda op: recorded.reaching(op) | new.reaching(op))

    ran: dict[str, set[str]] = defaultdict(set)
    for run, name in _checked(list(variants), {name for names in ops.values() for name in names}, added):
        ran[name] |= variants[run]
    checked, unchecked = {}, []
    for op, names in ops.items():
        where = sorted({variant for name in names for variant in ran[name]})
        # An op whose cases were all unsupported or left out is no more checked than one without cases.
        if where or (names and not variants):
            checked[op] = where
        else:
            unchecked.append(op)
    return checked, unchecked


def _checked(runs: Sequence[int], names: set[str], added: Sequence[NewApis]) -> Iterator[tuple[int, str]]:
    """Each run with each op or API of which it judged a case."""
    summaries = OpSummary.objects.filter(run__in=runs, op__in=names)
    yield from ((each.run_id, each.op) for each in summaries if each.checked)
    for each in added:
        yield from (
            (each.run_id, case.op) for case in each.report.cases if case.status.works or case.status.fails
        )
