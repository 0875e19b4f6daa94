import io
from zipfile import ZipFile

import pytest

from opwatch.operation.backups import mirrors
from tests.repos import Repo


def mirror_of(repo, folder, *options):
    mirror = folder / "0a.git"
    repo.git("clone", "--bare", "--single-branch", *options, repo.path.as_uri(), str(mirror))
    return mirror


@pytest.mark.parametrize("depth", [[], ["--depth=1"]])
@pytest.mark.parametrize("fetched_anew", [False, True])
def test_a_head_that_was_pushed_over_comes_back(repo, tmp_path, depth, fetched_anew):
    repo.commit("Start", {"a": "0"})
    tip = repo.commit("Go on", {"a": "1"})
    mirror = mirror_of(repo, tmp_path / "old", *depth)
    head = repo.commit("A proposal", {"a": "pushed over"})
    repo.git("push", str(mirror), f"{head}:refs/kept/{head}")
    repo.git("reset", "--hard", tip)

    with ZipFile(io.BytesIO(), "w") as archive:
        assert mirrors.write(mirror, archive)
        if fetched_anew:
            mirrors.add_kept_heads(mirror_of(repo, tmp_path / "new", *depth), archive)
        else:
            mirrors.read(tmp_path / "new" / mirror.name, archive)

    restored = Repo(tmp_path / "new" / mirror.name)
    assert restored.git("show", f"{head}:a") == "pushed over"
    assert restored.git("log", "--format=%H", "main") == Repo(mirror).git("log", "--format=%H", "main")
