import io

from rich.console import Console

from opcheck.core.report import CaseResult, Report, Status
from opcheck.table import MAX_LISTED, show_report

OWN = [f"own_{number}" for number in range(60)]


def shown(statuses):
    cases = (CaseResult(f"{op}/{number}", Status(status)) for number, (op, status) in enumerate(statuses))
    console = Console(file=io.StringIO(), width=100)
    show_report(Report(tuple(cases)), console)
    return [" ".join(line.split()) for line in console.file.getvalue().splitlines()]


def test_among_many_ops_only_those_that_fail_get_a_line():
    lines = shown([("sum", "wrong"), ("mean", "pass"), ("exp", "unsupported"), *((op, "pass") for op in OWN)])
    start = lines.index("Elementwise 0 of 1 ops checked 1")
    assert lines[start + 1 : start + 4] == [
        "Reductions and scans 2 of 2 ops checked 1 1",
        "sum 1",
        "Your own ops 60 of 60 ops checked 60",
    ]
    assert "1 of 63 ops were not checked: no case ran" in lines


def test_ops_that_the_adapter_lacks_do_not_fold_the_few_that_it_has():
    lines = shown([("sum", "pass"), *((op, "unsupported") for op in OWN)])
    assert "sum 1" in lines
    assert not any(line.startswith("own_") for line in lines)


def test_one_ops_failures_do_not_push_anothers_off_the_list():
    lines = shown([*[("sum", "wrong")] * (2 * MAX_LISTED), ("mean", "wrong")])
    assert f"wrong mean/{2 * MAX_LISTED}" in lines
