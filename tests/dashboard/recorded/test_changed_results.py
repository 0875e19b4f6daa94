"""Changed results are confirmed, blame nobody, and are no plain green."""

import itertools

from dashboard.judging.drift import settle_drift
from opcheck.core.report import CaseResult, Report, Status
from opcheck.core.sketch import Sketch
from opcheck.core.verdict import compare
from tests.dashboard.recorded.scripted import BASIC, library, start_recording
from tests.dashboard.world import change_at


def judged(world, before, after):
    start_recording(world, world.repo.head)
    world.runner.script[world.repo.head] = library(value=itertools.cycle(before).__next__)
    world.runner.work()
    head = world.merge(library(value=itertools.cycle(after).__next__))
    world.runner.work()
    return change_at(head)


def test_they_have_their_own_list_with_the_size(world, client):
    change = judged(world, [1.0], [1.25])
    page = client.get(change.get_absolute_url()).text
    assert 'data-state="unchanged"' not in page
    assert "Results changed, in" in page
    assert "Changed by about 25%." in page
    for listed in ("/r/project/", "/r/project/grid/"):
        assert 'data-state="results_changed"' in client.get(listed, follow=True).text
    told = client.get(f"/api/v1/changes/{change.pk}").json()
    assert (told["verdict"], told["results_changed"]) == ("unchanged", True)
    [case] = client.get(f"/api/v1/checks/{told['checks'][0]['id']}/cases").json()["items"]
    assert (case["id"], case["move"], case["drift"]) == (BASIC, "results_changed", 0.25)


def test_a_result_that_varies_only_at_the_last_repeat_is_not_reported(world):
    change = judged(world, [1.0], [2.0, 2.0, 3.0])
    assert (change.state, change.checks.get().counts) == ("unchanged", {})


def test_each_side_must_give_its_result_again():
    def report(value):
        return Report((CaseResult(BASIC, Status.PASS, sketch=value and Sketch("", (value,), 1.0, 1e-9)),))

    first = compare(report(1.0), report(2.0))
    moves = {(1.0, 2.0): ["results_changed"], (1.5, 2.0): [], (1.0, 1.0): [], (1.0, None): ["flaky"]}
    for again, expected in moves.items():
        assert [case.move for case in settle_drift(first, *map(report, again)).cases] == expected
