import pytest

from tests.changes.triage.history import History


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    """Shared, since each case is a line of commits with a root of its own."""
    return History(tmp_path_factory.mktemp("triage") / "repo")
