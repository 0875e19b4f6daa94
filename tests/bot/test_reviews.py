"""The state of a review, the other checks, and labels."""

import pytest

from bot import tasks
from dashboard.models import Repository
from dashboard.triage.models import Standing
from tests.bot.forge import REVIEWER, STRANGER
from tests.bot.routes import BOT

pytestmark = pytest.mark.long


def waiting(pull):
    return Standing.objects.values_list("waits_for", "reason").get(pull__number=pull.number)


def test_an_approval_survives_a_rebase_and_shows_what_an_edit_changed(scene, repo, client):
    pull = scene.open(files={"sum.py": "total = 1\n"})
    scene.forge.review(pull, "APPROVED", STRANGER)
    scene.settle()
    assert waiting(pull) == ("reviewer", "unreviewed")

    approved, check_runs = pull.head, len(scene.forge.check_runs)
    scene.forge.review(pull, "APPROVED")
    scene.settle()
    assert "waits for a merge" in scene.comment(pull)
    assert len(scene.forge.check_runs) == check_runs

    repo.commit("Meanwhile", {"other.py": "from_trunk = 1\n"})
    scene.forge.push(pull, {"sum.py": "total = 1\n"})
    scene.settle()
    assert f"Since `{REVIEWER}` approved `{approved[:10]}`: rebased only" in scene.comment(pull)
    assert "rebased only" in client.get("/r/project/pull/1/", follow=True).text
    assert waiting(pull) == ("merge", "ready")

    scene.forge.push(pull, {"sum.py": "total = 2 < 3\n"})
    scene.settle()
    page = client.get("/r/project/pull/1/", follow=True).text
    assert "+1 −1 in 1 file" in scene.comment(pull)
    assert ("+total = 2 &lt; 3" in page, "from_trunk" in page) == (True, False)
    assert waiting(pull) == ("reviewer", "stale_approval")
    assert "Changed since it was approved" in client.get(f"/r/project/inbox/?reviewer=@{REVIEWER}").text


def test_an_approval_of_a_head_that_was_never_seen_is_compared_too(scene, repo):
    scene.link.update(language="zh")
    pull = scene.open(files={"sum.py": "total = 1\n"})
    scene.forge.review(pull, "APPROVED")
    repo.commit("Meanwhile", {"other.py": ""})
    scene.forge.push(pull, {"sum.py": "total = 1\n"})
    scene.settle()
    assert "等待合入" in scene.comment(pull)
    assert "仅做了 rebase" in scene.comment(pull)


def test_other_checks_are_marked_with_or_without_webhooks(scene, repo, client):
    forge, pull = scene.forge, scene.open()
    forge.review(pull, "APPROVED")
    forge.run_check(repo.head, "windows", "failure")
    forge.run_check(pull.head, "windows", "failure", details_url="javascript:alert(1)")
    forge.run_check(repo.head, "linux", "success")
    forge.run_check(pull.head, "linux")
    scene.settle()
    assert waiting(pull) == ("ci", "running")

    before = len(scene.github.requests)
    forge.run_check(pull.head, "linux", "failure")
    forge.run_check(pull.head, "coverage", "failure")
    forge.set_status(pull.head, "PR-CI-APPROVAL", "failure")
    scene.send(*forge.events[-1])
    assert not any("/pulls/" in path for _, path in scene.github.requests[before:])
    assert scene.comment(pull).removesuffix(" <!-- opwatch -->").splitlines()[-4:] == [
        "- New failures: `linux`",
        "- Failing, with no result on the base to compare with: `coverage`",
        "- Approval gates, which no change to the code can mend: `PR-CI-APPROVAL`",
        "- Also failing on the base: `windows`",
    ]
    assert waiting(pull) == ("author", "failing")
    assert "javascript:" not in client.get("/r/project/pull/1/", follow=True).text

    scene.deliver()
    for _ in range(2):
        tasks.poll_all()
    for name in ("linux", "coverage"):
        forge.run_check(pull.head, name, "success")
    tasks.poll_all()
    assert waiting(pull) == ("reviewer", "gate")

    for _ in range(2):
        tasks.poll_all()
    remaining = scene.github.remaining
    tasks.poll_all()
    assert scene.github.remaining == remaining


def test_a_block_that_ends_with_the_required_checks_is_noticed(scene):
    pull = scene.open(mergeable_state="blocked")
    scene.forge.review(pull, "APPROVED")
    scene.settle()
    for _ in range(2):
        tasks.poll_all()
    assert waiting(pull) == ("reviewer", "more_reviews")

    pull.mergeable_state = "clean"
    tasks.poll_all()
    assert waiting(pull) == ("merge", "ready")


def test_a_review_that_is_still_a_draft_is_shown_to_nobody(scene, client):
    pull = scene.open()
    draft = scene.forge.review(pull, "PENDING", body="Second thoughts")
    scene.forge.comment_on(pull, "sum.py", 1, "Second thoughts", pull_request_review_id=draft["id"])
    scene.forge.comment(pull, "First thoughts")
    scene.deliver()
    page = client.get("/r/project/pull/1/", follow=True).text
    assert ("First thoughts" in page, "Second thoughts" in page) == (True, False)


def test_checks_that_cannot_be_read_do_not_hold_up_the_verdict(scene):
    pull = scene.open()
    scene.github.fault = lambda verb, path: (403, {}, False) if path.endswith("/status") else None
    scene.github.checks_per_route = 0
    for number in range(101):
        scene.forge.run_check(pull.head, f"shard {number}", "failure" if number == 100 else "success")
    del scene.forge.events[1:]
    scene.settle()
    assert (scene.headline(pull), waiting(pull)) == ("No regression", ("author", "failing"))
    assert (
        sum(path.endswith("/status") for _, path in scene.github.requests) == 2
    )  # the head's and the base's


def test_labels_are_applied_only_if_asked_and_one_that_a_person_removed_stays_removed(scene):
    small, large = {"kernels/a.py": "a = 1\n"}, {"kernels/a.py": "a = 1\n" * 20}
    pull = scene.open(files=small)
    scene.settle()
    assert (pull.labels, "Labels: `size/XS`, `area/kernels`" in scene.comment(pull)) == ([], True)

    Repository.objects.update(overrides="[triage]\napply_labels = true")
    scene.forge.label(pull, "theirs")
    scene.deliver()
    assert sorted(pull.labels) == ["area/kernels", "size/XS", "theirs"]

    scene.forge.label(pull, "area/kernels", remove=True)
    for files in ({"tools/a.py": "a = 1\n"}, large):  # it stops being suggested, and then is again
        scene.forge.push(pull, files)
        scene.deliver()
    assert sorted(pull.labels) == ["size/S", "theirs"]
    assert not any(
        event["label"]["name"] == "theirs"
        for _, event in scene.forge.timeline
        if event["actor"]["login"] == BOT
    )


def test_a_hip_port_says_what_keeps_it_from_a_rocm_run(scene):
    pull = scene.open(files={"kernels/norm.hip": "void norm() { hipDeviceSynchronize(); }\n"})
    scene.settle()
    assert "needs a ROCm run, but the repository's settings have no `rocm` variant" in scene.comment(pull)

    Repository.objects.update(overrides="[variants.rocm]")
    scene.forge.change(pull, "edited")
    scene.deliver()
    assert "needs a ROCm run, but no ROCm runner is attached" in scene.comment(pull)
