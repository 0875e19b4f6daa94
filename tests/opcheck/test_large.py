import sys
from dataclasses import replace

import pytest

from opcheck import suite
from opcheck.cli import main
from opcheck.core.dtypes import F32
from opcheck.core.errors import BadInput
from opcheck.core.report import Status
from opcheck.core.selection import Selection, Tier
from opcheck.running.framework import open_framework
from opcheck.running.large import judging
from opcheck.running.large.slab_session import Station
from opcheck.running.launch import Launch
from opcheck.running.session import examine, run_suite
from opcheck.running.window import Window
from opcheck.sample.source import source, write
from opcheck.suite import select
from tests.gpu.cases import case_of
from tests.gpu.shrunk import LARGE, SHRUNK
from tests.opcheck.test_frameworks import launch_of
from tests.opcheck.toy import create_toy, statuses

SUMS = Selection(Tier.LARGE, ops=("sum",))


@pytest.fixture
def three_sums(monkeypatch):
    cases = [case_of("sum", (rows, 8), F32) for rows in (5, 6, 7)]
    monkeypatch.setattr(suite, "large_cases", lambda op, seed: cases)


def on_second(statement):
    return f"def before(x):\n    if len(x) == 6:\n        {statement}\n"


def test_the_tier_holds_only_large_cases_under_ids_of_their_own():
    ids = {case.id for case in LARGE}
    assert len(ids) == len(LARGE)
    assert all("/large-" in id for id in ids)
    assert not ids & {case.id for case in select(Selection(Tier.FULL, ops=("layer_norm", "sum")))}


def test_a_selection_narrows_to_ops():
    assert {case.op.name for case in select(Selection(Tier.LARGE, ops=("sum", "cast")))} == {"sum", "cast"}
    with pytest.raises(BadInput, match="no op 'summ'"):
        select(Selection(ops=("summ",)))


def test_a_large_case_has_no_repro(capsys):
    assert main(["repro", "--target", "sample", LARGE[0].id]) == 2
    assert "large tier" in capsys.readouterr().err


@pytest.mark.parametrize("target", ["sample", "torch", "paddle"])
def test_a_case_gets_the_same_status_through_a_window_smaller_than_its_tensors(tmp_path, monkeypatch, target):
    monkeypatch.setattr(judging, "ORACLE_ELEMENTS", 600)
    write(source(), tmp_path)
    launch = Launch(target, sys.executable, paths=(tmp_path,)) if target == "sample" else launch_of(target)
    station = Station(Window(1000))
    cases = [case for case in SHRUNK if target == "sample" or case.setup.dtype is F32]
    with open_framework(launch, window=station.window) as framework:
        in_slabs = {case.id: station.examine(framework, case).status for case in cases}
        assert in_slabs == {case.id: examine(framework, case)[0].status for case in cases}
    assert list(in_slabs.values()).count(Status.PASS) > (70 if target == "sample" else 15)


@pytest.mark.parametrize(
    ("statement", "status", "message"),
    [
        ("x[5] += 1", "wrong", "out[5] is"),
        ("os.kill(os.getpid(), signal.SIGSEGV)", "crash", "SIGSEGV"),
        ("raise ValueError('too big')", "error", "too big"),
        ("raise MemoryError('Unable to allocate 9 GiB')", "skipped", "9 GiB"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "skipped", "Needs more memory"),
    ],
)
def test_a_failure_costs_one_case(tmp_path, three_sums, statement, status, message):
    report = run_suite(create_toy(tmp_path, on_second(statement)), SUMS)
    assert statuses(report) == ["pass", status, "pass"]
    assert message in report.cases[1].message


def test_a_case_that_does_not_fit_is_skipped_with_the_size_it_needs(tmp_path):
    launch = create_toy(tmp_path, memory_limit=4 * 2**30)
    [case] = run_suite(launch, replace(SUMS, keyword="flat-past-2e32")).cases
    assert (case.status, case.message[:36]) == ("skipped", "Needs about 73.0 GiB of memory, and ")


def test_an_op_without_a_kernel_is_unsupported_before_anything_is_moved(tmp_path):
    report = run_suite(create_toy(tmp_path), Selection(Tier.LARGE, ops=("exp",)))
    assert statuses(report) == ["unsupported"] * 2


def test_a_framework_cannot_shrink_the_window_under_its_reader():
    window = Window(4096)
    with pytest.raises(PermissionError):
        window.file.truncate(0)
