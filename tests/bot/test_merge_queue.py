import pytest

from bot import tasks
from dashboard.models import Attempt, Change
from tests.bot.forge import STRANGER
from tests.dashboard.world import SUM

pytestmark = pytest.mark.long


def test_the_queues_commits_run_first_and_each_answers_for_those_ahead(scene, repo):
    first, second = (scene.open(files={name: "1\n"}) for name in ("a.py", "b.py"))
    scene.forge.comment(second, "/opwatch rerun")
    scene.github.fault = lambda verb, path: (
        (403, {}, False) if path.endswith("/1/comments") and verb == "POST" else None
    )
    scene.deliver()
    repo.commit("Meanwhile", {"other.py": ""})  # or the first's would have its head's files, and its run
    ahead = scene.forge.enqueue(first)
    behind = scene.forge.enqueue(second, ahead)
    queued = [ahead["head_sha"], behind["head_sha"]]
    scene.runner.script |= {sha: {SUM: "wrong"} for sha in queued}
    scene.deliver()
    assert [scene.conclusions(sha) for sha in queued] == [[None], [None]]

    scene.settle()
    order = [job.revision.commit for job in scene.runner.jobs]
    last_queued = max(index for index, sha in enumerate(order) if sha in queued)
    assert last_queued < order.index(second.head) < order.index(first.head)
    assert [scene.conclusions(sha) for sha in queued] == [["failure"], ["failure"]]
    assert scene.conclusions(second.head) == ["success"]


@pytest.mark.thorough
def test_with_no_webhook_it_is_found_and_what_lands_is_not_run_again(scene, repo):
    scene.link.update(language="zh")
    pull = scene.open()
    scene.settle()
    repo.commit("Meanwhile", {"other.py": ""})
    group = scene.forge.enqueue(pull)
    scene.forge.events.clear()
    tasks.poll_all()
    scene.runner.work()
    assert scene.conclusions(group["head_sha"]) == ["success"]

    runs = len(scene.runner.jobs)
    repo.git("merge", "--ff-only", group["head_sha"])
    scene.forge.change(pull, "closed", state="closed", merged_at=scene.forge.now(), merge_sha=repo.head)
    scene.forge.dequeue(group, "merged")
    scene.settle()
    landed = Change.objects.get(head__sha=repo.head)
    assert (str(landed), landed.kind, landed.in_merge_queue) == ("#1", "squash", False)
    assert (len(scene.runner.jobs), scene.conclusions(repo.head)) == (runs, ["success"])


@pytest.mark.thorough
@pytest.mark.parametrize("news", ["in order", "reversed", "lost"])
def test_a_strangers_waits_for_a_sandbox_and_one_that_leaves_is_dropped(scene, news):
    pull = scene.open(user=STRANGER)
    group = scene.forge.enqueue(pull)
    if news != "reversed":
        scene.settle()
        assert (scene.runner.jobs, scene.conclusions(group["head_sha"])) == ([], [None])
    scene.forge.dequeue(group)
    scene.forge.events[:] = [] if news == "lost" else reversed(scene.forge.events)
    scene.deliver()
    tasks.poll_all()
    assert scene.conclusions(group["head_sha"]) == ([] if news == "reversed" else ["cancelled"])
    assert not Attempt.objects.active().exists()
    assert not (Change.objects.filter(verdict="pending").exists())


@pytest.mark.thorough
def test_one_behind_a_strangers_needs_a_sandbox_even_if_its_webhook_comes_first(scene):
    theirs, ours = scene.open(files={"a.py": "1\n"}, user=STRANGER), scene.open()
    group = scene.forge.enqueue(ours, behind=scene.forge.enqueue(theirs))
    scene.send(*scene.forge.events.pop())
    assert Change.objects.get(head__sha=group["head_sha"]).needs_sandbox
