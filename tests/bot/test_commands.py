import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.commands.parsing import parse
from dashboard.models import Attempt, Check, Repository
from tests.bot.forge import MAINTAINER, STRANGER
from tests.dashboard.world import CASES, SUM, ScriptedRunner

pytestmark = pytest.mark.long


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("/opwatch rerun failed cuda", ["rerun", "failed", "cuda"]),
        ("\ufeff看起来不错\r\n/OpWatch\u3000Rerun  layer_norm \r\n\r\n谢谢", ["rerun", "layer_norm"]),
        ("/opwatch", ["help"]),
        ("> quoted\n\n/opwatch cancel", ["cancel"]),
        ("> quoted\n/opwatch cancel", None),
        ("Please say /opwatch run", None),
        ("- /opwatch run", None),
        ("<!--\n/opwatch run\n-->", None),
        ("`a\n/opwatch run`", None),
        ("/opwatcher run", None),
    ],
)
def test_a_command_starts_a_line_of_a_plain_paragraph(body, words):
    assert parse(body) == words


@given(st.lists(st.sampled_from(["/opwatch run", "", "text", "> a", "- b", "```", "    c"])))
def test_nothing_quoted_or_fenced_is_a_command(lines):
    assert parse("\n".join(f"> {line}" for line in lines)) is None
    assert parse("\n".join(["~~~", *lines])) is None


@pytest.fixture
def sandboxed(scene):
    runner = ScriptedRunner("sandboxed", sandboxed=True)
    runner.script = scene.runner.script
    return runner


def test_a_strangers_code_waits_for_a_maintainer_and_then_for_a_sandbox(scene, client):
    pull = scene.open(user=STRANGER)
    scene.forge.comment(pull, "/opwatch run", STRANGER)
    scene.forge.comment(pull, "/opwatch rerun", MAINTAINER)
    scene.settle()
    assert scene.headline(pull) == "Waiting for a maintainer"
    assert scene.conclusions(pull.head) == ["action_required"]
    assert not Check.objects.exists()

    scene.forge.comment(pull, f"/opwatch run {pull.head}")
    scene.settle()
    assert scene.runner.jobs == []
    assert "No cpu runner with a working sandbox" in client.get("/r/project/pull/1/", follow=True).text

    sandboxed = ScriptedRunner("sandboxed", sandboxed=True)
    assert scene.runner.claim() is None
    sandboxed.work()
    assert scene.headline(pull) == "No regression"
    assert [job.revision.merged for job in sandboxed.jobs] == [True, False]


def test_an_approval_covers_that_head_only(scene, sandboxed):
    pull = scene.open(user=STRANGER)
    scene.deliver()
    scene.forge.comment(pull, "/opwatch run")
    scene.deliver()
    sandboxed.work()
    assert scene.headline(pull) == "No regression"

    scene.push(pull)
    scene.deliver()
    assert (sandboxed.claim(), scene.headline(pull)) == (None, "Waiting for a maintainer")


@pytest.mark.parametrize("names_the_head", [False, True])
def test_a_push_that_slips_in_behind_an_approval_does_not_run(scene, sandboxed, names_the_head):
    pull = scene.open(user=STRANGER)
    scene.deliver()
    approval = scene.forge.comment(pull, f"/opwatch run {pull.head * names_the_head}")
    approval["created"] = approval["updated"] = scene.link.linked_at.replace(
        microsecond=0
    )  # by the real clock
    scene.push(pull)
    scene.deliver()
    assert sandboxed.claim() is None
    assert pull.head[:12] in scene.answers(pull)[0]


def test_the_trusted_list_needs_no_approval(scene):
    scene.link.update(trusted=f"someone，@{STRANGER.upper()}\r\n")
    pull = scene.open(user=STRANGER)
    scene.settle()
    assert scene.headline(pull) == "No regression"


def test_a_typo_or_a_refusal_is_answered_once(scene):
    pull = scene.open()
    for _ in range(3):
        scene.forge.comment(pull, "/opwatch cancel", STRANGER)
        scene.forge.comment(pull, "/opwatch rerun lyer_norm")
    scene.github.fail_once("POST", "/1/comments", 502, takes_effect=True)
    scene.settle()
    scene.let_time_pass()

    refusal, typo = scene.answers(pull)
    assert "write access" in refusal
    assert typo.startswith("`/opwatch rerun lyer_norm` is not a command")
    assert scene.headline(pull) == "No regression"


def test_a_command_for_anyone_cannot_make_the_bot_flood_a_thread(scene):
    pull = scene.open(state="closed")
    for _ in range(3):
        scene.forge.comment(pull, "/opwatch split", STRANGER)
    scene.deliver()
    assert len(scene.answers(pull)) == 1


def test_rerun_takes_an_op_and_a_backend(scene):
    pull = scene.open()
    scene.settle()
    scene.forge.comment(pull, "/opwatch rerun sum cpu")
    scene.settle()
    assert scene.runner.jobs[-1].selection.ids == CASES[:2]
    assert Attempt.objects.last().asked_by == f"{MAINTAINER} on GitHub"


def test_cancel_ends_the_runs_for_good(scene):
    pull = scene.open()
    scene.deliver()
    scene.forge.comment(pull, "/opwatch cancel")
    scene.settle()
    scene.forge.change(pull, "edited")
    scene.settle()
    assert (scene.runner.jobs, scene.headline(pull)) == ([], "Inconclusive")


def test_split_is_for_anyone_and_any_size(scene):
    pull = scene.open()
    scene.forge.comment(pull, "/opwatch split", STRANGER)
    scene.settle()
    assert "[1 part]" in scene.comment(pull)


@pytest.mark.parametrize("event", ["check_run", "check_suite"])
def test_the_rerun_button_runs_it_again_once(scene, event):
    pull = scene.open({SUM: "wrong"})
    scene.settle()
    scene.runner.script[pull.head] = {}
    scene.forge.announce(
        event, action="rerequested", sender={"login": MAINTAINER}, **{event: {"head_sha": pull.head}}
    )
    press = scene.forge.events[-1]
    scene.settle()
    scene.send(*press)
    assert scene.runner.claim() is None
    assert scene.conclusions(pull.head) == ["failure", "success"]


def test_a_repository_that_only_takes_uploads_has_nothing_to_approve(scene):
    Repository.objects.update(overrides="upload = true")
    pull = scene.open(user=STRANGER)
    scene.settle()
    assert (scene.silence(pull), Check.objects.get().reason) == ("pending", "Waiting for an upload.")


@pytest.mark.parametrize(("fork", "runs"), [(MAINTAINER, True), (STRANGER, False), (None, False)])
def test_a_maintainers_pull_request_is_as_trusted_as_its_fork(scene, fork, runs):
    scene.github.checks_per_route = 0 if fork is None else 25
    pull = scene.open(fork=fork)
    scene.settle()
    assert scene.headline(pull) == ("No regression" if runs else "Waiting for a maintainer")


def test_a_prefix_of_the_sha_approves_nothing(scene, sandboxed):
    pull = scene.open(user=STRANGER)
    scene.forge.comment(pull, f"/opwatch run {pull.head[:39]}")
    scene.deliver()
    assert sandboxed.claim() is None


def test_an_approved_head_still_waits_for_the_variants_that_ci_uploads(scene, sandboxed):
    Repository.objects.update(overrides="[variants.cuda]\nupload = true")
    pull = scene.open(user=STRANGER)
    scene.forge.comment(pull, f"/opwatch run {pull.head}")
    scene.deliver()
    sandboxed.work()
    assert dict(Check.objects.values_list("variant", "verdict")) == {"cpu": "unchanged", "cuda": "pending"}
    assert scene.conclusions(pull.head) == [None]


def test_a_rerun_leaves_others_on_the_same_baseline_alone(scene):
    pull, other = scene.open(), scene.open()
    scene.settle()
    scene.forge.comment(pull, "/opwatch rerun")
    scene.deliver()
    assert (scene.headline(pull), scene.headline(other)) == ("Running", "No regression")
    scene.settle()
    assert scene.conclusions(other.head) == ["success"]
