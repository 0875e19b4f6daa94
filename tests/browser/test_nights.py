"""A change breaks an op, the night's run finds more of it, and a revert mends both."""

import pytest

from tests.dashboard.insights.nights import DEEP, begin, land, night, suite, tag
from tests.dashboard.world import SUM

pytestmark = pytest.mark.long


@pytest.fixture
def scene(chromium, world):
    begin(world)
    [good] = land(world, {})
    tag(world, v1=good)


def test_break_nightly_run_mend(visit, world, time_machine):
    visitor = visit(viewport={"width": 1280, "height": 900})

    def overview():
        visitor.click("Results", "header.top")

    def compare(base, head):
        visitor.click("History", "header.top")
        visitor.click("Compare", "header.top")
        visitor.page.get_by_label("From", exact=True).fill(base)
        visitor.page.get_by_label("To", exact=True).fill(head)
        visitor.click("Compare", role="button")

    visitor.click("Overview")
    visitor.sees("main is healthy", "#health")

    with visitor.site.turn:
        land(world, {SUM: "wrong", DEEP: "wrong"})
    overview()
    visitor.sees("main is broken", "#health")
    visitor.sees("1 case broken since #2", ".check")

    with visitor.site.turn:
        night(world, time_machine)
    overview()
    visitor.sees(DEEP, ".columns")
    compare("v1", "#2")
    visitor.sees(f"{SUM} cpu · worse since #2", "#cases")

    with visitor.site.turn:
        tag(world, v2=world.merge(suite(), files={"version": "1"}))
        while (recheck := world.runner.claim()).selection.tier == "quick":
            world.runner.finish(recheck)
    overview()
    visitor.sees("The health of main is unknown", "#health")
    visitor.sees("1 case broken last run at #2", ".check")

    with visitor.site.turn:
        world.runner.finish(recheck)
    visitor.sees("main is healthy", "#health")  # with no reload
    assert visitor.page.locator(".check").count() == 0
    visitor.click("Compare v1 → v2", "#verdicts")
    visitor.sees("No case changed its status", "#cases")
    compare("#2", "v2")
    visitor.sees("2 moved", "#cases")
    visitor.sees(DEEP, "#cases")
    assert visitor.errors == []
