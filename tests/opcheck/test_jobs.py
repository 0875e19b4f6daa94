"""A run spread over several processes."""

import io
import threading
from dataclasses import replace

import pytest

from opcheck.core.case import Case
from opcheck.core.errors import BadInput, Stopped
from opcheck.core.selection import Selection
from opcheck.running.session import run_suite
from tests.opcheck.toy import create_toy
from tests.toy import is_gone, wait_for

BOTH = Selection(keyword="forward/float32", ops=("sum", "mean", "exp"))
MEAN = "def op_mean(x, axis, keepdim):\n    toy.before(x)\n    return x.mean(axis, keepdims=keepdim)"


def timeless(report):
    return replace(report, seconds=0, cases=tuple(replace(case, seconds=0) for case in report.cases))


def test_the_report_does_not_depend_on_the_number_of_jobs(tmp_path):
    code = "def before(x):\n    print('pid', os.getpid())\n    if x.ndim == 5:\n        os.abort()"
    toy, log, seen = create_toy(tmp_path, code, MEAN), io.StringIO(), []
    shared = run_suite(toy, BOTH, jobs=2, log=log, on_result=seen.append)
    assert timeless(shared) == timeless(run_suite(toy, BOTH))
    assert {"pass", "crash", "unsupported"} <= {case.status for case in shared.cases}
    assert (len(seen), "killed by SIGABRT" in log.getvalue()) == (len(shared.cases), True)


def test_a_failed_import_and_bad_input_are_told_as_by_one_job(tmp_path):
    assert "ZeroDivisionError" in run_suite(create_toy(tmp_path, "1 / 0"), BOTH, jobs=2).import_error
    with pytest.raises(BadInput, match="no mode 'amp'"):
        run_suite(create_toy(tmp_path, mode="amp"), BOTH, jobs=2)
    with pytest.raises(BadInput, match="at least one job"):
        run_suite(create_toy(tmp_path), BOTH, jobs=0)


def test_the_jobs_run_at_once_and_a_stop_leaves_no_process_or_folder(tmp_path):
    (pids := tmp_path / "pids").mkdir()
    code = f"def before(x):\n    open(f'{pids}/{{os.getpid()}}', 'w').close()\n    time.sleep(600)"
    toy, stop = (
        create_toy(tmp_path, code, MEAN, folder=tmp_path / "runs", case_timeout=600),
        threading.Event(),
    )
    threading.Thread(target=lambda: wait_for(lambda: len(list(pids.iterdir())) == 2) and stop.set()).start()
    with pytest.raises(Stopped):
        run_suite(toy, BOTH, jobs=2, stop=stop)
    assert wait_for(lambda: all(is_gone(int(each.name)) for each in pids.iterdir()))
    assert list(toy.folder.iterdir()) == []


def test_nothing_is_made_or_computed_for_an_op_that_the_adapter_lacks(tmp_path, monkeypatch):
    for name in ("operands", "expect"):
        monkeypatch.setattr(Case, name, None)
    report = run_suite(create_toy(tmp_path), Selection(ops=("exp",)))
    assert {(case.status, case.message) for case in report.cases} == {
        ("unsupported", "NotImplementedError: the adapter has no op_exp()")
    }
