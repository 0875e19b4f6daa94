"""What people do to pull requests and repositories, and what GitHub does to its clients."""

import time
from datetime import timedelta

import pytest
from django.utils import timezone

from bot import tasks
from bot.models import Conversation, Link, Write
from dashboard.ingest.updating import ingest
from dashboard.models import Attempt, PullRequest
from tests.bot.forge import Pull
from tests.dashboard.world import SUM

pytestmark = pytest.mark.long


def test_a_newer_head_cancels_the_runs_of_the_older(scene, client):
    pull = scene.open({SUM: "wrong"}, draft=True)
    scene.deliver()
    old = pull.head
    scene.push(pull)
    scene.settle()
    assert old not in [job.revision.commit for job in scene.runner.jobs]
    assert (scene.conclusions(old), scene.conclusions(pull.head)) == (["cancelled"], ["success"])
    assert "not the current one" in client.get(f"/r/project/changes/{old}/").text
    assert "draft" in client.get("/r/project/pulls/").text


def test_closing_stops_the_runs_and_reopening_takes_them_up(scene):
    pull = scene.open()
    scene.deliver()
    scene.forge.change(pull, "closed", state="closed")
    scene.settle()
    assert (scene.runner.jobs, scene.silence(pull)) == ([], "closed")

    scene.forge.change(pull, "reopened", state="open")
    scene.settle()
    assert scene.headline(pull) == "No regression"


def test_a_changed_base_is_a_new_baseline_if_it_is_watched(scene, repo):
    start = repo.head
    repo.git("branch", "release")
    trunk = repo.commit("Trunk", {"other.py": ""})
    pull = scene.open()
    scene.settle()
    assert PullRequest.objects.get().current.base == trunk

    scene.forge.change(pull, "edited", base="release")
    scene.settle()
    assert scene.headline(pull) == "Not run"

    ingest(scene.link.repository, "release")
    scene.forge.change(pull, "edited")
    scene.settle()
    assert PullRequest.objects.get().current.base == start
    assert scene.headline(pull) == "No regression"


def test_a_deleted_author_is_a_stranger(scene):
    pull = scene.open(user=None)
    scene.forge.reviews.append((1, {"id": 5, "user": None, "body": "", "state": "APPROVED"}))
    scene.forge.events.clear()
    scene.let_time_pass()
    assert scene.headline(pull) == "Waiting for a maintainer"
    assert Conversation.objects.get().remarks.get(kind="review").state == "approved"


@pytest.mark.parametrize("while_running", [False, True])
def test_a_renamed_repository_is_followed(scene, while_running):
    pull = scene.open()
    if while_running:
        scene.deliver()
    scene.forge.name = "new-owner/new-name"
    scene.settle()
    scene.let_time_pass()
    assert (Link.objects.get().full_name, scene.headline(pull)) == (scene.forge.name, "No regression")


@pytest.mark.parametrize("rebase", [False, True])
def test_a_squashed_or_rebased_pull_request_keeps_its_commits(scene, client, rebase):
    pull = scene.open()
    first = pull.head
    scene.push(pull, on=first)
    scene.forge.repo.commit("Meanwhile", {"other.py": ""})
    scene.forge.merge(pull, rebase)
    scene.settle()

    page = client.get("/r/project/pull/1/", follow=True)
    assert page.context["change"].head.sha == pull.merge_sha
    assert {first, pull.head} < {commit.sha for commit in page.context["commits"]}
    assert PullRequest.objects.get().changes.filter(placements__isnull=False).count() == 1 + rebase


def test_open_pull_requests_run_before_the_branch(scene, repo):
    pull = scene.open()
    trunk = repo.commit("Trunk", {"other.py": ""})
    scene.settle()
    order = [job.revision.commit for job in scene.runner.jobs]
    assert order.index(pull.head) < order.index(trunk)


def test_polling_alone_is_enough_and_is_free_when_nothing_is_new(scene):
    pull = scene.open()
    scene.let_time_pass()
    scene.runner.work()
    scene.forge.comment(pull, "/opwatch help")
    for _ in range(2):
        scene.let_time_pass()
    assert (scene.headline(pull), len(scene.answers(pull))) == ("No regression", 1)

    remaining = scene.github.remaining
    scene.let_time_pass()
    assert scene.github.remaining == remaining


def test_backfill_resumes_where_it_stopped_and_posts_nothing(scene):
    long_ago = timezone.now() - timedelta(days=9)
    for number in range(1, 251):
        merged = {"state": "closed", "merged_at": long_ago, "merge_sha": "a" * 40, "updated_at": long_ago}
        scene.forge.pulls[number] = Pull(number, f"标题 {number}", None, "b" * 40, labels=["old"], **merged)
    scene.link.update(backfill_pages=None, backfill_pages_done=0)
    scene.github.checks_per_route, before = 0, len(scene.github.requests)
    scene.github.fault = lambda *_: (500, {}, False) if len(scene.github.requests) == before + 3 else None

    tasks.poll_all()
    assert (PullRequest.objects.count(), Link.objects.get().backfill_pages) == (100, 3)
    tasks.poll_all()

    assert PullRequest.objects.filter(state="merged", labels=["old"], merge_sha="a" * 40).count() == 250
    assert (len(scene.github.requests) - before, scene.github.writes) == (6, [])


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (403, {"Retry-After": 120, "X-RateLimit-Remaining": 0}, 120),
        (403, {"X-RateLimit-Remaining": 0}, 3600),
        (429, {}, 60),
    ],
)
def test_a_rate_limit_is_waited_out_without_another_request(scene, status, headers, seconds):
    pull, other = scene.open(), scene.open()
    scene.github.fail_once("GET", "/pulls/1", status, headers)
    before, started = len(scene.github.requests), time.time()
    scene.deliver()
    tasks.sweep()
    tasks.poll_all()

    assert len(scene.github.requests) == before + 1
    assert started - 1 <= Link.objects.get().paused_until.timestamp() - seconds <= time.time()
    scene.let_time_pass()
    scene.settle()
    assert scene.headline(pull) == scene.headline(other) == "No regression"


@pytest.mark.parametrize(("writes", "age"), [(80, 0), (500, 600)])
def test_writes_stay_under_githubs_limits(scene, writes, age):
    Write.objects.bulk_create(Write(at=timezone.now() - timedelta(seconds=age)) for _ in range(writes))
    pull = scene.open()
    scene.settle()
    assert scene.github.writes == []
    assert not Attempt.objects.active().exists()
    scene.let_time_pass()
    assert scene.headline(pull) == "No regression"


@pytest.mark.parametrize("ending", ["/1/comments", "/check-runs"])
def test_a_write_that_failed_after_it_went_through_is_not_made_twice(scene, ending):
    pull = scene.open({SUM: "wrong"})
    scene.github.fail_once("POST", ending, 502, takes_effect=True)
    scene.settle()
    scene.let_time_pass()
    [run] = scene.forge.check_runs.values()
    assert (scene.headline(pull), len(run["annotations"])) == ("Regression", 1)


def test_one_token_serves_many_requests(scene):
    scene.open(), scene.open()
    scene.settle()
    assert sum("access_tokens" in path for _, path in scene.github.requests) == 1


@pytest.mark.parametrize("fault", [{SUM: "wrong"}, "SyntaxError"])
@pytest.mark.parametrize("mended", [False, True])
def test_a_rebased_pull_request_answers_only_for_what_it_left_broken(scene, repo, fault, mended):
    pull = scene.open()
    scene.push(pull, on=pull.head)
    scene.settle()
    repo.commit("Meanwhile", {"other.py": ""})
    scene.forge.merge(pull, rebase=True)
    scene.runner.script |= {repo.git("rev-parse", "HEAD~1"): fault, repo.head: {} if mended else fault}
    scene.settle()
    assert scene.headline(pull) == ("No regression" if mended else "Regression after the merge")


def test_a_locked_thread_does_not_hold_up_the_check_run(scene):
    pull = scene.open()
    scene.github.fault = lambda verb, path: (
        (403, {}, False) if (verb, path[-9:]) == ("POST", "/comments") else None
    )
    scene.settle()
    assert (scene.comment(pull), scene.conclusions(pull.head)) == (None, ["success"])


def test_a_pull_request_that_was_hidden_for_a_while_is_taken_up_again(scene):
    pull = scene.open()
    scene.deliver()
    scene.github.fail_once("GET", "/pulls/1", 404)
    scene.forge.change(pull, "edited")
    scene.settle()
    assert (scene.silence(pull), PullRequest.objects.get().state) == ("gone", "closed")
    scene.forge.change(pull, "edited")
    scene.settle()
    assert scene.headline(pull) == "No regression"
