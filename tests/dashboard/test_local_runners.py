"""What a site does when its own runner ends. `tests/opwatch/test_runner_loss.py` has the real processes."""

import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from dashboard.models import Runner
from opcheck.core.errors import BadInput
from opwatch import embedded


@pytest.fixture
def clock(monkeypatch):
    """Every child ends at once, and `starts` has the times at which one was started."""
    clock = SimpleNamespace(now=0, starts=[], monotonic=lambda: clock.now, sleep=lambda _: None)

    def start(child):
        clock.starts.append(clock.now)
        child._started, child._process = clock.now, subprocess.Popen(["false"], start_new_session=True)
        child._process.wait()

    monkeypatch.setattr(embedded, "time", clock)
    monkeypatch.setattr(embedded.Child, "_start", start)
    return clock


def run_for(seconds, clock, *, needs_runners=False, then=lambda: None):
    with ExitStack() as cleanup:
        stack = embedded.Embedded(cleanup, needs_runners=needs_runners)
        stack.url = "http://127.0.0.1:1"
        stack.start_runners(["cpu"])
        then()
        while clock.now < seconds:
            clock.now += 15
            stack.keep_running()
            stack.keep_running()
        stack.wind_down()


def test_a_runner_that_keeps_ending_is_started_ever_more_seldom(clock):
    run_for(2400, clock)
    assert clock.starts == [0, 15, 45, 105, 225, 465, 945, 1545, 2145]


@pytest.mark.parametrize(
    "fate",
    [
        lambda: Runner.objects.update(token_digest=""),
        lambda: Runner.objects.get().issue_token(),
        lambda: Runner.objects.all().delete(),
    ],
    ids=["revoked", "reissued", "deleted"],
)
def test_a_runner_without_its_token_stays_off(clock, fate):
    run_for(2400, clock, then=fate)
    assert clock.starts == [0, 15]


def test_a_command_that_waits_for_results_ends_with_its_runner(clock):
    with pytest.raises(BadInput, match="runner process ended with status 1"):
        run_for(60, clock, needs_runners=True)
