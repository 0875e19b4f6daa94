import pytest

from tests.repos import Repo


def pytest_configure(config):
    if config.pluginmanager.hasplugin("hypothesispytest"):  # a GPU host may have pytest and nothing more
        from hypothesis import settings

        settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
        settings.load_profile("seeded")


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "project")
