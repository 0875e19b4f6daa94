"""What is asked today is judged under today's settings."""

import pytest

from tests.dashboard.blame.seen import page
from tests.dashboard.world import SUM

ONLY = 'target = "sample"\n[variants.cpu]\nenabled = false\n'


@pytest.mark.parametrize(
    ("mistyped", "mended"),
    [
        ('target = "sample"\n[variants.cpuu]', 'target = "sample"\n[variants.cpu]'),
        pytest.param(f"{ONLY}[variants.cpuu]", 'target = "sample"', marks=pytest.mark.thorough),
        (f'{ONLY}[variants.own]\nbackend = "cpuu"', f'{ONLY}[variants.own]\nbackend = "cpu"'),
    ],
)
def test_a_change_does_not_wait_for_a_backend_that_was_mistyped(world, mistyped, mended):
    world.configure(mistyped)
    head = world.merge({SUM: "wrong"})
    world.runner.work()
    assert page(head)[0] == "pending"

    world.configure(mended)
    world.runner.work()

    verdict, words = page(head)
    assert (verdict, "cpuu" in words) == ("regression", False)
