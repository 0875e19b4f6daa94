"""The staged run of a GPU host, with small commands in place of its own."""

import json
import sys
import time

import pytest

from tests.gpu.report import report
from tests.gpu.stages import STAGES, steps_for
from tests.gpu.steps import Journal, Status, Step
from tests.toy import is_gone, wait_for


def step(name, code="print(1)", **options):
    def read(status, output):
        return Status.FAILED if status else Status.PASSED, f"said {int(output)}"

    return Step("kernels", name, (sys.executable, "-c", code), read, **options)


def names(results):
    return [each.name for each, _ in results]


def test_a_result_is_on_disk_before_the_next_step_and_is_not_made_again(tmp_path):
    steps = [step("first"), step("broken", "raise SystemExit('No device')"), step("last")]
    next(Journal(tmp_path, "host").run(steps))

    assert names((journal := Journal(tmp_path, "host")).run(steps)) == ["broken", "last"]
    assert journal.result(steps[1]).summary == "No device"
    assert names(journal.run(steps)) == []
    assert names(journal.run(steps, again=True)) == ["broken"]
    assert names(journal.run([step("first", "print(2)")])) == ["first"]
    assert names(Journal(tmp_path, "other code").run(steps)) == ["first", "broken", "last"]


def test_a_step_that_is_cut_off_leaves_no_result_and_no_process(tmp_path, monkeypatch):
    slow = step("slow", "import os, time; print(os.getpid(), flush=True); time.sleep(600)")
    journal, now = Journal(tmp_path, "host", seconds=100), time.monotonic

    def clock():  # the time is up once the step has begun
        return now() + 100 * any(path.stat().st_size for path in tmp_path.glob("*.out"))

    monkeypatch.setattr("tests.gpu.steps.time", type("Clock", (), {"monotonic": staticmethod(clock)}))
    monkeypatch.setattr("subprocess._time", clock)
    assert names(journal.run([slow, step("next")])) == []
    assert wait_for(lambda: is_gone(int(journal.output(slow))))
    assert "2 not run" in report(journal, [slow, step("next")])


def test_a_skipped_step_says_why_and_runs_once_it_can(tmp_path):
    journal = Journal(tmp_path, "host")
    list(journal.run(steps := [step("peer", obstacle=lambda: "No PyTorch")]))
    assert all(words in report(journal, steps) for words in ("1 skipped", "kernels/peer: No PyTorch"))
    assert names(journal.run([step("peer")])) == ["peer"]


def test_the_stages_come_in_their_order_and_each_step_has_its_own_files():
    steps = steps_for("cuda", "sm_90", sys.executable, 512)
    assert tuple(dict.fromkeys(each.stage for each in steps)) == STAGES
    assert len(set(map(str, steps))) == len(steps)


@pytest.mark.parametrize(
    ("cases", "status"),
    [
        ({"sum/forward/float32/basic": "pass"}, "passed"),
        ({"sum/forward/float32/basic": "pass", "layer_norm/backward/bfloat16/many-rows": "wrong"}, "passed"),
        ({"sum/forward/float32/basic": "pass", "sum/forward/float16/basic": "wrong"}, "failed"),
        ({"sum/forward/float32/basic": "pass", "sum/forward/float16/basic": "skipped"}, "failed"),
        ({"sum/forward/float32/basic": "unsupported"}, "failed"),
    ],
)
def test_pytorchs_cases_pass_only_if_some_ran_and_every_failure_is_a_known_one(cases, status):
    quick = next(each for each in steps_for("cuda", "sm_90", sys.executable, 512) if each.stage == "torch")
    said = {"framework_version": "2", "cases": [{"id": id, "status": each} for id, each in cases.items()]}
    assert quick.read(0, json.dumps(said))[0] == status
