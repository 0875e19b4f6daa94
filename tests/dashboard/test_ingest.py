import functools
import json
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.management import call_command

from changes.git import GitError
from dashboard import tasks
from dashboard.ingest.proposals import proposed_change
from dashboard.models import Change, Check, Commit, Placement, Repository
from opcheck.core.errors import BadInput
from tests.dashboard.world import change_at, ingest
from tests.repos import Repo


def line(name="main"):
    placed = Placement.objects.filter(branch__name=name).order_by("position")
    return list(placed.values_list("change__head__sha", flat=True))


@pytest.fixture
def served(repo, settings):
    """The repository over git's plain HTTP protocol, on loopback. Call it after each commit."""
    handler = functools.partial(SimpleHTTPRequestHandler, directory=repo.path.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        settings.OPWATCH_GITHUB_URL = f"http://127.0.0.1:{server.server_port}"
        (repo.path.parent / "owner").mkdir()
        (repo.path.parent / "owner" / "name.git").symlink_to(repo.path / ".git")
        yield lambda: repo.git("update-server-info")
        server.shutdown()


def test_it_counts_changes_pull_requests_and_commits_and_queues_no_old_history(repo, capsys):
    repo.commit("Start")
    repo.git("checkout", "-b", "side")
    repo.commit("Work", {"算子.py": "a\nb\n"})
    repo.git("checkout", "main")
    repo.git("merge", "--no-ff", "side", "-m", "Merge pull request #1 from side")
    repo.commit("One half (#2)")
    repo.commit("The other half (#2)")

    ingest(repo, "--json")

    counts = json.loads(capsys.readouterr().out)
    assert (counts["changes"], counts["pull_requests"], counts["commits"]) == (4, 2, 5)
    assert Change.objects.get(kind="merge").diff.files == [
        {"path": "算子.py", "status": "A", "added": 2, "deleted": 0}
    ]
    assert not Check.objects.exists()


def test_the_schedule_queues_what_is_new_on_watched_repositories(repo):
    repo.commit("Start")
    ingest(repo)
    head = repo.commit("New (#1)")
    Repository.objects.update(watched=False)
    tasks.fetch_watched()
    assert Change.objects.count() == 1

    Repository.objects.update(watched=True)
    tasks.fetch_watched()
    tasks.fetch_watched()
    assert [check.change.head.sha for check in Check.objects.all()] == [head]


def test_a_rewritten_branch_keeps_what_was_and_runs_what_replaced_it(repo):
    start, dropped = repo.commit("Start"), repo.commit("Dropped (#1)", {"a": "1"})
    ingest(repo)
    repo.git("reset", "--hard", start)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    replacement = repo.commit("Replacement (#1)", {"a": "2"})

    branch = ingest(repo).branches.get()

    assert line() == [start, replacement]
    assert (branch.length, branch.commit_count) == (2, 2)
    assert (change_at(dropped).verdict, change_at(replacement).verdict) == ("not_run", "pending")


def test_a_flood_of_new_changes_queues_only_the_newest(repo):
    repo.commit("Start")
    ingest(repo)
    shas = [repo.commit(f"Change {number}") for number in range(4)]
    ingest(repo, settings='target = "sample"\ncatch_up = 2')
    assert [change_at(sha).verdict for sha in shas] == ["not_run", "not_run", "pending", "pending"]
    assert change_at(shas[0]).not_run == "too_many"


@pytest.mark.parametrize("catch_up", [0, 200])
def test_a_strangers_commit_needs_no_sandbox_once_it_is_merged(repo, catch_up):
    base = repo.commit("Start")
    repository = ingest(repo, settings=f'target = "sample"\ncatch_up = {catch_up}')
    head = repo.commit("A proposal")
    assert proposed_change(repository, base, head).needs_sandbox
    tasks.fetch_watched()
    assert not change_at(head).needs_sandbox


def test_branches_share_the_history_that_they_have_in_common(repo):
    start, trunk = repo.commit("Start"), repo.commit("Fix (#1)")
    repo.git("checkout", "-b", "release/1.0", start)
    backport = repo.commit("Fix (#1) (#2)")
    ingest(repo, "--branch", "main")
    ingest(repo, "--branch", "release/1.0")
    assert (line(), line("release/1.0")) == ([start, trunk], [start, backport])
    assert Change.objects.count() == 3


def test_a_shallow_clone_can_be_deepened_and_cut_again(repo, tmp_path):
    shas = [repo.commit(f"Change {number}", {f"file{number}": "x\n"}) for number in range(4)]
    clone = repo.clone(tmp_path / "clone", "--depth=2")
    ingest(clone)
    assert line() == shas[2:]
    assert [change_at(sha).file_count for sha in shas[2:]] == [None, 1]

    clone.git("fetch", "--unshallow")
    ingest(clone)
    assert line() == shas
    assert not Check.objects.exists()

    shas += [repo.commit("Newer")]
    clone.git("pull", "--ff-only")
    clone.git("fetch", "--depth=2")
    ingest(clone)
    assert line() == shas
    assert Check.objects.count() == 1


def test_a_shallow_clone_that_jumps_ahead_loses_nothing_and_is_not_green(repo, tmp_path):
    repo.commit("Start")
    clone = repo.clone(tmp_path / "clone", "--depth=1")
    ingest(clone)
    repo.commit("Unseen")
    head = repo.commit("Newest")
    clone.git("fetch", "--depth=1")
    clone.git("reset", "--hard", "origin/main")
    ingest(clone)
    assert line() == [head]
    assert Change.objects.count() == 2


def test_owner_and_name_is_mirrored_and_follows_a_force_push(repo, served):
    start = repo.commit("Start", {"tinygrad/tensor.py": ""})
    repo.commit("Dropped")
    served()
    call_command("ingest", "owner/name")
    repo.git("reset", "--hard", start)
    head = repo.commit("Replacement")
    served()
    tasks.fetch_watched()

    assert line() == [start, head]
    assert (Repository.objects.get().name, Repository.objects.get().preset) == ("name", "tinygrad")


def test_a_source_that_has_gone_is_reported_and_loses_nothing(repo):
    repo.commit("Start")
    ingest(repo)
    shutil.rmtree(repo.path)
    tasks.fetch_watched()
    assert "no such path" in Repository.objects.get().fetch_error
    assert len(line()) == 1


def test_a_name_follows_a_moved_clone_and_is_not_taken_by_another(repo, tmp_path):
    repo.commit("Start")
    ingest(repo)
    other = Repo.create(tmp_path / "other" / "project")
    other.commit("Unrelated")
    with pytest.raises(BadInput, match="already watches"):
        ingest(other)

    moved = Repo(repo.path.rename(tmp_path / "moved"))
    assert ingest(moved, "--name", "project").name == "project"


def test_a_failure_part_way_stores_nothing(repo, settings):
    repo.commit("Start")
    lost = repo.commit("Middle")
    repo.commit("End")
    repo.lose(lost)
    with pytest.raises(GitError):
        ingest(repo)
    assert not Repository.objects.exists()
    assert not Commit.objects.exists()


def test_a_refused_update_keeps_the_old_settings(repo):
    repo.commit("Start")
    ingest(repo)
    with pytest.raises(GitError, match="no branch"):
        ingest(repo, "--branch", "nothing", settings='target = "torch"')
    assert Repository.objects.get().recipes["cpu"].target == "sample"


def test_a_mirror_has_the_tags_of_its_branch_and_outlives_a_clash_of_them(repo, served):
    first = repo.commit("Start")
    repo.git("tag", "v1")
    served()
    call_command("ingest", "owner/name")
    assert Repository.objects.get().git.resolve("v1") == first

    repo.git("tag", "--delete", "v1")
    tip = repo.commit("Next")
    repo.git("tag", "v1/final")
    served()
    call_command("ingest", "owner/name")
    assert Repository.objects.get().branches.get().tip == tip


def test_a_pull_request_lands_with_its_merge_and_not_with_a_later_commit_of_its_number(repo):
    repo.commit("Start")
    first, later = (
        repo.commit("Fix (#7)", {"day": day}, GIT_COMMITTER_DATE=f"2024-01-0{day}T00:00:00Z") for day in "12"
    )
    pull = ingest(repo).pull_requests.get()
    assert pull.landing.head.sha == first

    pull.merge_sha = later
    assert pull.landing.head.sha == later
