import pytest

from tests.opcheck.registry.trees import FRAMEWORK


@pytest.fixture
def paddle(world):
    """The small framework as pull request 1 of a watched repository whose runs are scripted."""
    world.merge(title="Add the framework", files=FRAMEWORK)
    return world
