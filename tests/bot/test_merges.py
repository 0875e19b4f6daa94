import pytest

from bot.sync.merges import lasting_regression
from dashboard.ingest.updating import ingest
from dashboard.models import PullRequest
from tests.bot.test_comment import WRONG


@pytest.mark.parametrize(("branch", "is_its_own"), [("main", True), ("release", False)])
def test_a_merge_bots_commits_are_its_own_only_where_it_landed(scene, repo, branch, is_its_own):
    repository = scene.link.repository
    repo.git("branch", "release")
    ingest(repository, "release")
    repo.commit("Land it (#7)", {"a.py": ""})
    ingest(repository, "main")
    repo.git("checkout", branch)
    again = repo.commit("Land it again (#7)", {"b.py": ""})
    scene.runner.script[again] = WRONG
    ingest(repository, branch)
    scene.settle()

    pull = PullRequest.objects.get(number=7)
    regressed = pull.changes.get(verdict="regression", head__sha=again)
    assert lasting_regression(pull) == (regressed if is_its_own else None)
