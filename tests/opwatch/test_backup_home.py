import io
import shutil
from zipfile import ZipFile

import pytest

from opwatch.operation.backups import folders
from tests.opwatch.test_backups import installation, succeed
from tests.repos import Repo


def test_a_repository_of_the_home_comes_back_as_it_was(tmp_path):
    repo = Repo.create(tmp_path / "old" / "sample")
    head = repo.commit("Start", {"构建.sh": "true"})
    (repo.path / "构建.sh").chmod(0o755)
    repo.git("commit", "--all", "--message=Let it run")
    repo.git("update-ref", "refs/pull/1/head", head)
    repo.git("gc")

    with ZipFile(io.BytesIO(), "w") as archive:
        folders.write(repo.path, archive)
        restored = Repo(folders.read("sample", archive, tmp_path / "new"))

    assert restored.git("for-each-ref") == repo.git("for-each-ref")
    assert restored.git("status", "--short") == restored.git("fsck") == ""


@pytest.mark.thorough
def test_the_sample_outlives_the_home_that_it_was_made_in(opwatch, tmp_path):
    succeed(opwatch, "shell", "--command", "from opwatch.sample import add_sample; add_sample()")
    (tmp_path / "home" / "admin-password").write_text("generated")
    assert "keep a copy of" in opwatch.run("backup", "--no-mirrors", tmp_path / "backup.zip").stderr
    shutil.rmtree(tmp_path / "home")

    heir = installation(tmp_path / "heir")
    succeed(heir, "restore", tmp_path / "backup.zip")

    [(source, tip)] = heir.query("SELECT source, tip FROM dashboard_repository, dashboard_branch LIMIT 1")
    sample = Repo(heir.folder / "home" / "sample")
    assert (source, sample.git("cat-file", "-t", tip)) == (str(sample.path), "commit")
