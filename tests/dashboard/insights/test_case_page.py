"""What a case's page says of its past, and the script that it gives."""

import subprocess
import sys
from pathlib import Path

import pytest

from opcheck.sample import minigrad
from tests.dashboard.coverage.test_pages import text_of
from tests.dashboard.world import SUM, done, report_of

PAGE = "/r/project/case/"


def test_a_failure_that_changes_its_kind_has_both_dates(client, world):
    world.configure('target = "sample"\nbatch_size = 1')
    world.runner.script[world.repo.head] = {SUM: "unsupported"}
    for status in ("wrong", "error", "error"):
        world.merge({SUM: status})
        world.runner.work()

    text = text_of(client.get(PAGE, {"id": SUM}))
    assert "Error since #2 A change It began as wrong, and has failed since #1" in text
    assert "It does not pass before #1 either: the framework had no kernel" in text
    first = text_of(client.get(PAGE, {"id": SUM, "at": "#1"}))
    assert ("Wrong since #1" in first, "began as" in first, "had no kernel" in first) == (True, False, True)


@pytest.mark.thorough
def test_the_script_runs_from_where_it_was_downloaded(client, world, tmp_path):
    case = "exp/forward/float32/basic"
    world.runner.script[world.repo.head] = lambda job: done(report_of({}, [case], job.selection.repeats))
    world.merge(lambda job: done(report_of({case: "wrong"}, [case], job.selection.repeats)))
    world.runner.work()
    text = text_of(client.get(PAGE, {"id": case}))
    assert ("python repro.py CHECKOUT" in text, "does not pass before" in text) == (True, False)
    (script := tmp_path / "repro.py").write_bytes(client.get(f"{PAGE}repro.py", {"id": case}).content)
    checkout = Path(minigrad.__path__[0]).parent

    def error_of(*arguments, cwd=tmp_path):
        command = [sys.executable, "-I", script, *arguments]
        return subprocess.run(command, cwd=cwd, capture_output=True, text=True).stderr

    assert "assert abs(got[2, 17] - 1.25)" in error_of(checkout)
    assert "assert abs(got[2, 17] - 1.25)" in error_of(cwd=checkout)
    assert "python repro.py CHECKOUT" in error_of()


def test_the_apis_page_leads_back(client, db):
    assert 'href="/">← Opwatch' in client.get("/api/v1/docs").text
