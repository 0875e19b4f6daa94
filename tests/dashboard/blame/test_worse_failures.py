"""An old failure never hides a new and worse one."""

import pytest

from tests.dashboard.blame.seen import page
from tests.dashboard.world import SUM


@pytest.mark.parametrize(
    ("before", "after"), [("wrong", "crash"), pytest.param("error", "timeout", marks=pytest.mark.thorough)]
)
def test_a_failing_case_that_now_takes_the_process_down_is_a_regression(world, before, after):
    world.runner.script[world.repo.head] = {SUM: before}
    head = world.merge({SUM: after})
    world.runner.work()
    verdict, words = page(head)
    assert (verdict, SUM in words) == ("regression", True)
