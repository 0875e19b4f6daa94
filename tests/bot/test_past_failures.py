"""The ways in which other bots have failed their users, one test each."""

import pytest
from markdown_it import MarkdownIt

from bot.conversations import locking, reconcile
from bot.conversations.scheduling import poke
from bot.models import Conversation
from bot.publishing.comment import MARKER
from dashboard.models import Repository
from tests.bot.forge import STRANGER
from tests.dashboard.world import SUM, ScriptedRunner, done, report_of

pytestmark = pytest.mark.long

WRONG = {SUM: "wrong"}


def test_a_suite_that_never_started_is_neither_green_nor_flaky(scene):
    pull = scene.open(lambda job: {"ending": "broken", "problem": "No space left on device"})
    scene.settle()
    assert scene.headline(pull) == "Inconclusive"
    assert "No space left" in scene.comment(pull)
    assert "Flaky" not in scene.comment(pull)
    assert scene.conclusions(pull.head) == ["action_required"]


def test_a_rerun_that_passes_is_followed_and_its_case_called_flaky(scene):
    pull = scene.open(WRONG)
    scene.settle()
    scene.runner.script[pull.head] = {}
    scene.forge.comment(pull, "/opwatch rerun failed")
    scene.settle()
    assert scene.headline(pull) == "No regression"
    assert "**Flaky, not blamed on this change:** `sum` (1)" in scene.comment(pull)
    assert scene.conclusions(pull.head) == ["failure", "success"]


def test_a_failure_on_both_sides_is_already_there_whichever_runners_saw_it(scene, repo):
    pull = scene.open(WRONG)
    other = ScriptedRunner("other", script={repo.head: WRONG})
    scene.deliver()
    other.finish(other.claim())
    scene.settle()
    assert scene.headline(pull) == "No regression"
    assert "1 failed before this change too" in scene.comment(pull)


def test_a_baseline_that_is_months_old_says_how_far_behind_it_is(scene, repo):
    old = repo.commit("Old", GIT_COMMITTER_DATE="2024-01-01T00:00:00Z")
    for month in "234":
        repo.commit("Since", GIT_COMMITTER_DATE=f"2024-0{month}-01T00:00:00Z")
    pull = scene.open()
    scene.push(pull, on=old)
    scene.settle()
    assert "The baseline is 3 changes and 91 days behind `main`." in scene.comment(pull)
    assert len(scene.comment(pull).splitlines()) == 3


@pytest.mark.parametrize("git_lags", [False, True])
def test_after_a_force_push_the_old_verdict_is_not_current(scene, git_lags):
    pull = scene.open(WRONG)
    scene.settle()
    old = pull.head
    scene.push(pull)
    if git_lags:
        scene.forge.repo.git("update-ref", "refs/pull/1/head", old)
    scene.deliver()
    assert scene.headline(pull) == "Running"
    assert pull.head[:12] in scene.comment(pull)
    assert SUM not in scene.comment(pull)


def test_someone_elses_comment_with_our_marker_is_not_ours(scene):
    pull = scene.open()
    forged = scene.forge.comment(pull, f"All fine {MARKER}", STRANGER)
    scene.settle()
    assert scene.headline(pull) == "No regression"
    assert forged["body"] == f"All fine {MARKER}"


def test_three_backends_that_finish_together_make_one_comment(scene):
    Repository.objects.update(overrides="large = false\nspeed = false\n[variants.cuda]\n[variants.rocm]")
    runners = [scene.runner, ScriptedRunner("nvidia", "cuda"), ScriptedRunner("amd", "rocm")]
    pull = scene.open()
    scene.deliver()
    conversation = Conversation.objects.get()
    Conversation.objects.update(asked=conversation.asked + 1)
    first = locking.take(conversation.pk)  # a worker is at it while the others come
    with locking.turn(first):
        for runner in runners:
            runner.work()
            poke(scene.link, pull.number, refresh=False)
        assert scene.comment(pull) is None
    for _ in runners:
        reconcile.attend(conversation.pk)

    assert "`cpu`, `cuda`, `rocm`" in scene.comment(pull)
    assert sum(path.endswith("/comments") for _, path in scene.github.writes) == 1


def test_the_first_comment_waits_for_all_results(scene):
    Repository.objects.update(overrides="[variants.xpu]")
    pull = scene.open(WRONG)
    scene.settle()
    assert (scene.comment(pull), scene.silence(pull), scene.conclusions(pull.head)) == (
        None,
        "pending",
        [None],
    )

    ScriptedRunner("late", "xpu").work()
    assert scene.headline(pull) == "Regression"


def test_a_label_that_a_person_removed_stays_removed_after_a_push(scene):
    pull = scene.open(WRONG, labels=["regression"])
    scene.settle()
    scene.forge.change(pull, "unlabeled", labels=[])
    scene.push(pull, WRONG)
    scene.settle()
    assert Conversation.objects.get().pull.labels == []
    assert not [path for _, path in scene.github.writes if "label" in path]


def test_a_command_that_is_edited_quoted_or_in_code_runs_once_or_not_at_all(scene):
    pull = scene.open()
    scene.settle()
    runs = len(scene.runner.jobs)
    for body in ("> /opwatch rerun", "```\n/opwatch rerun\n```", "`/opwatch rerun`", "    /opwatch rerun"):
        scene.forge.comment(pull, body)
    scene.forge.edit(scene.forge.comment(pull, "Nice"), "/opwatch rerun")
    scene.settle()
    assert len(scene.runner.jobs) == runs

    command = scene.forge.comment(pull, "/opwatch rerun")
    scene.settle()
    scene.forge.edit(command, "/opwatch rerun cpu")
    scene.settle()
    assert len(scene.runner.jobs) == runs + 2
    assert scene.forge.reactions == [(command["id"], "+1")]


def test_trunk_commits_that_a_rebase_pulled_in_are_not_the_prs_and_ping_nobody(scene, repo):
    pull = scene.open()
    scene.settle()
    Repository.objects.update(overrides="catch_up = 0")
    commits = "".join(
        f"commit refs/heads/main\ncommitter @someone{n} <a@b> now\ndata 9\nFixes #{n:02}\n"
        + "from main^0\n" * (n == 0)
        for n in range(100)
    )
    repo.git("fast-import", "--date-format=now", stdin=commits.encode())
    scene.push(pull)
    scene.settle()

    assert Conversation.objects.get().pull.current.commits.count() == 1
    assert scene.headline(pull) == "No regression"
    assert "@" not in scene.comment(pull)


def test_thousands_of_failures_fit_and_link_to_the_rest(scene, repo):
    ids = [f"op{n % 300}/forward/float32/{'w' * 150}{n}" for n in range(3000)]

    def script(status):
        return lambda job: done(
            report_of(dict.fromkeys(ids, status), [*ids, SUM], job.selection.repeats, "错" * 500)
        )

    scene.runner.script[repo.head] = script("pass")
    pull = scene.open(script("error"))
    scene.settle()

    comment = scene.comment(pull)
    assert "3,000 cases got worse" in comment
    assert f'/r/project/changes/{pull.head}/">all cases</a>' in MarkdownIt().render(comment)
    [run] = scene.forge.check_runs.values()
    assert [each["title"] for each in run["annotations"]] == ["Your own ops (3000)"]
