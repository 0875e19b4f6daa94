import pytest

from tests.dashboard.insights.scene import stage


@pytest.fixture
def scene(world):
    return stage(world)
