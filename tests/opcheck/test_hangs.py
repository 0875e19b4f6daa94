"""Giving up on an op that keeps hanging."""

import pytest

from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.selection import Selection
from opcheck.core.verdict import compare
from opcheck.running.hangs import MOST_ACROSS_OPS, MOST_IN_A_ROW, MOST_IN_ALL, Hangs
from opcheck.running.session import run_suite
from opcheck.suite import select
from tests.opcheck.toy import create_toy


@pytest.fixture(scope="module")
def cases():
    return select(Selection(ops=("layer_norm", "sum")))


def run(cases, hangs):
    def one(case):
        hung = case.op.name == "layer_norm" and hangs(case.id)
        return CaseResult(case.id, Status.TIMEOUT if hung else Status.PASS)

    results = list(Hangs().results(cases, one))
    assert sorted(each.id for each in results) == sorted(case.id for case in cases)
    assert all(each.status is Status.PASS for each in results if each.op == "sum")
    return [sum(each.status is status for each in results) for status in (Status.TIMEOUT, Status.SKIPPED)]


def test_an_op_that_always_hangs_costs_a_few_cases_and_no_other_op(cases):
    own = sum(case.op.name == "layer_norm" for case in cases)
    assert run(cases, lambda id: True) == [MOST_IN_A_ROW, own - MOST_IN_A_ROW]


def test_hangs_that_are_scattered_have_a_bound_too(cases):
    assert run(cases, lambda id: "/forward/" in id)[0] <= MOST_IN_ALL


def test_a_few_neighbours_that_hang_do_not_cost_the_rest(cases):
    own = [case.id for case in cases if case.op.name == "layer_norm"]
    assert run(cases, own[10:15].__contains__) == [5, 0]


def test_where_every_op_hangs_the_run_still_ends_and_is_never_green():
    ops = select(Selection(keyword="forward/float32/basic"))
    report = Report(tuple(Hangs().results(ops, lambda case: CaseResult(case.id, Status.TIMEOUT))))
    assert sum(case.status is Status.TIMEOUT for case in report.cases) == MOST_ACROSS_OPS
    report = Report((CaseResult("first/case", Status.PASS), *report.cases))
    assert "not checked" in compare(report, report).obstacle


def test_a_real_process_gives_up(tmp_path):
    toy = create_toy(tmp_path, "def before(x):\n    time.sleep(600)", case_timeout=0.2)
    statuses = [
        case.status for case in run_suite(toy, Selection(keyword="forward/float32", ops=("sum",))).cases
    ]
    assert (statuses.count(Status.TIMEOUT), Status.SKIPPED in statuses) == (MOST_IN_A_ROW, True)
