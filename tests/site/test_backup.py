"""One of everything, with hostile text in it, is restored into PostgreSQL."""

import pytest

from opwatch.operation.backups.taking import back_up
from tests.opwatch.test_backups import installation, succeed, tables_in


@pytest.fixture(scope="module")
def backup(stage, django_db_blocker, tmp_path_factory):
    """Outside a test's transaction, since it needs one of its own."""
    with (
        django_db_blocker.unblock(),
        (path := tmp_path_factory.mktemp("backup") / "stage.zip").open("wb") as file,
    ):
        back_up(file)
    return path


@pytest.mark.thorough
def test_every_value_comes_back(backup, postgres, tmp_path):
    heir = installation(tmp_path / "heir", postgres)
    succeed(heir, "restore", backup)
    succeed(heir, "backup", tmp_path / "heir.zip")
    assert tables_in(tmp_path / "heir.zip") == tables_in(backup)
