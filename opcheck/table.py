"""Reports and comparisons for a terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.sketch import drift_in_words
from opcheck.core.verdict import Comparison, Move
from opcheck.grouping import FEW_OPS, by_family

MAX_LISTED = 200


def show_report(report: Report, console: Console) -> None:
    _list([case for case in report.cases if case.status.fails or case.status is Status.SKIPPED], console)
    by_op: dict[str, Counter[Status]] = defaultdict(Counter)
    for case in report.cases:
        by_op[case.op][case.status] += 1
    totals = Counter(case.status for case in report.cases)
    statuses = [status for status in Status if totals[status]]
    table = Table(box=box.SIMPLE, show_footer=True)
    table.add_column("op", "all", overflow="fold")
    for status in statuses:
        table.add_column(status, str(totals[status]), justify="right", style=_style(status))
    for name, counts in _rows(by_op, report.inherited):
        table.add_row(name, *(str(counts[status] or "") for status in statuses))
    console.print(table)
    if unchecked := sum(not _ran(counts) for counts in by_op.values()):
        console.print(f"{unchecked} of {len(by_op)} ops were not checked: no case ran", highlight=False)
    failed = sum(count for status, count in totals.items() if status.fails)
    subject = f"{report.target} {report.framework_version}".strip()
    summary = f"{subject}, {report.device}, {report.mode}: {failed} of {len(report.cases)} cases fail"
    console.print(Text(f"{summary} ({report.seconds:.1f} s)"), soft_wrap=True)
    if inherited := sum(by_op[op].total() for op in report.inherited):
        console.print(
            f"{inherited} of them are of inherited ops, and ran none of the library's code", highlight=False
        )
    for gpu, count in report.judged_by_kernels.items():
        console.print(Text(f"The reference kernels judged {count} of them, on {gpu}"), soft_wrap=True)


def _rows(
    by_op: dict[str, Counter[Status]], inherited: tuple[str, ...]
) -> Iterator[tuple[Text, Counter[Status]]]:
    """A line for each family, and under it each op, or among many only those that fail."""
    ran = {op for op, counts in by_op.items() if _ran(counts)}
    if len(by_op) <= FEW_OPS:
        listed = set(by_op)
    else:
        listed = ran if len(ran) <= FEW_OPS else {op for op in ran if any(each.fails for each in by_op[op])}
    for title, ops in by_family(by_op).items():
        if len(by_op) > 1:
            checked = len(ran.intersection(ops).difference(inherited))
            heading = Text.assemble((title, "bold"), (f" {checked} of {len(ops)} ops checked", "dim"))
            yield heading, sum((by_op[op] for op in ops), Counter())
        for op in filter(listed.__contains__, ops):
            yield Text(f"{'  ' * (len(by_op) > 1)}{op}{' (inherited)' * (op in inherited)}"), by_op[op]


def _ran(counts: Counter[Status]) -> bool:
    return any(status.works or status.fails for status in counts)


def show_comparison(comparison: Comparison, console: Console) -> None:
    for move in (Move.REGRESSED, Move.FIXED):
        if cases := [case.after for case in comparison.cases if case.move is move]:
            console.print(f"{move.capitalize()}:", style="bold")
            _list(cases, console)
    if drifted := [case for case in comparison.cases if case.move is Move.RESULTS_CHANGED]:
        console.print("Results changed:", style="bold")
        _list([replace(case.after, message=drift_in_words(case.drift)) for case in drifted], console)
    counts = Counter(case.move.replace("_", " ") for case in comparison.cases)
    details = comparison.obstacle or ", ".join(f"{count} {move}" for move, count in counts.items())
    if comparison.broke_import:
        details = "the framework no longer imports"
    console.print(
        Text.assemble((comparison.verdict, "bold"), f": {details}" if details else ""), soft_wrap=True
    )


def _list(cases: list[CaseResult], console: Console) -> None:
    """Where there are too many, each op has its first few listed."""
    seen: Counter[str] = Counter()
    turns = []
    for at, case in enumerate(cases):
        seen[case.op] += 1
        turns.append((not case.status.fails, seen[case.op], at))
    for at in sorted(at for *_, at in sorted(turns)[:MAX_LISTED]):
        case = cases[at]
        console.print(Text.assemble((f"{case.status:12}", _style(case.status)), case.id), soft_wrap=True)
        if case.message:
            printable = "".join(filter(str.isprintable, case.message[:300]))
            console.print(Text(" " * 12 + printable, style="dim"), soft_wrap=True)
    if len(cases) > MAX_LISTED:
        console.print(f"and {len(cases) - MAX_LISTED} more, which --json lists", highlight=False)


def _style(status: Status) -> str:
    return "red" if status.fails else {Status.PASS: "green", Status.IMPRECISE: "yellow"}.get(status, "dim")
