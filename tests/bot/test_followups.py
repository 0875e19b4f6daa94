"""Findings in the comment, and the promises made about them."""

import pytest

from dashboard.models import Repository
from dashboard.triage.models import FollowUp, Standing
from tests.bot.forge import STRANGER
from tests.bot.routes import TOKEN_USER

PATH = "project/unzip.py"


def unzip(parameter="", described="", above="", body="return input"):
    return {
        PATH: f'''{above}__all__ = ["unzip"]


def unzip(input{parameter}):
    """Unpacks it.

    Args:
        input (Tensor): What to unpack.{described}
    """
    {body}
'''
    }


@pytest.fixture
def pull(scene, repo):
    """It adds an undocumented parameter, at line 4."""
    repo.commit("Add unzip", unzip() | {"project/__init__.py": "from .unzip import unzip\n"})
    return scene.open(files=unzip(", len=1"))


def test_a_finding_is_worth_a_comment_and_its_dismissal_survives_a_push(scene, pull):
    scene.link.update(silent_when_clean=True)
    scene.settle()
    [finding] = [line for line in scene.comment(pull).splitlines() if line.startswith("- ")]
    [run] = scene.forge.check_runs.values()
    assert finding.startswith(f"- `{PATH}:4` ")
    assert (run["conclusion"], [each["start_line"] for each in run["annotations"]]) == ("success", [4])

    others = [f"{number:012}" for number in range(9)]
    command = f"/opwatch dismiss {' '.join(others)} {'，'.join(others)},{finding.partition('<sub>')[2][:12]}"
    scene.forge.comment(pull, command, STRANGER)
    scene.deliver()
    assert Standing.objects.get().findings == 1

    scene.forge.comment(pull, command)
    scene.forge.push(pull, unzip(", len=1", above="import os\n"))
    scene.settle()
    assert (PATH in scene.comment(pull), Standing.objects.get().findings) == (False, 0)


def test_a_promise_outlasts_the_merge_reminds_others_and_closes_with_its_finding(scene, repo, pull, client):
    Repository.objects.update(overrides="catch_up = 0")
    thread = scene.forge.comment_on(pull, PATH, 4, "This is not in the docstring.")
    scene.forge.reply(pull, thread, "Thanks. Will fix in the next PR")
    scene.forge.reply(pull, thread, "I will fix it in the next PR", STRANGER)
    scene.settle()
    assert "`Will fix in the next PR`" in scene.comment(pull)
    assert "next PR</a>" not in client.get("/r/project/followups/").text

    scene.forge.merge(pull)
    moved = unzip(", len=1", above="import os\n" * 9)[PATH]
    repo.commit(
        "Move it", {PATH: None, "project/zips.py": moved, "project/__init__.py": "from .zips import unzip\n"}
    )
    scene.deliver()
    followup = FollowUp.objects.get()
    assert "Will fix in the next PR”" in client.get("/r/project/followups/").text
    assert "not in the docstring" in client.get(followup.get_absolute_url()).text

    elsewhere = scene.open(files={"project/zips.py": moved.replace("return input", "return None")})
    there = scene.open(files={"project/zips.py": moved.replace("len=1", "len=2")})
    scene.settle()
    scene.forge.push(there, {"project/zips.py": moved.replace("len=1", "len=3")})
    scene.settle()
    assert [scene.comment(each).count("`#1` promised") for each in (elsewhere, there)] == [0, 1]
    assert scene.answers(there) == []

    fix = repo.commit(
        "Document it", {"project/zips.py": unzip(", len=1", "\n        len (int): A length.")[PATH]}
    )
    repo.commit("Later", {"other.py": ""})
    scene.forge.announce("push")
    scene.deliver()
    assert FollowUp.objects.get().closed_with.head.sha == fix
    assert "promised" not in scene.comment(there)


def test_the_command_records_its_text_once_from_anywhere(scene, pull):
    forge = scene.forge
    first = forge.comment(pull, "/OPWATCH followup Rename `__len__`，并补充文档\r\nfor @everyone")
    forge.comment_on(
        pull, PATH, 10, "/opwatch followup Copy it first", original_start_line=9, start_side="RIGHT"
    )
    forge.comment(pull, "> /opwatch followup quoted")
    forge.comment(pull, "/opwatch followup spam", STRANGER)
    scene.settle()
    forge.edit(first, "/opwatch followup something else")
    scene.deliver()

    assert list(FollowUp.objects.values_list("text", "first_line", "last_line", "finding")) == [
        ("Rename `__len__`，并补充文档 for @everyone", None, None, None),
        ("Copy it first", 9, 10, None),
    ]
    assert [content for _, content in forge.reactions] == ["+1", "confused"]
    assert "`` Rename `__len__`，并补充文档 for @everyone ``" in scene.comment(pull)


def test_a_command_that_was_drafted_in_a_review_is_recorded_with_a_deleted_accounts_thread(scene, pull):
    thread = scene.forge.comment_on(pull, PATH, 4, "Is it copied?")
    scene.forge.reply(pull, thread, "/opwatch followup Copy it first")
    (_, question), (_, answer) = scene.forge.line_comments
    question["user"] = None
    answer["updated_at"] = f"{scene.forge.now():%FT%TZ}"
    scene.github.checks_per_route = 0
    scene.deliver()
    followup = FollowUp.objects.get()
    assert (followup.text, followup.thread[0]["body"]) == ("Copy it first", "Is it copied?")


def test_what_a_bot_writes_is_no_promise(scene, settings):
    settings.OPWATCH_GITHUB_APP_ID, settings.OPWATCH_GITHUB_TOKEN, scene.author = "", "user-token", TOKEN_USER
    scene.link.update(trusted=TOKEN_USER)
    pull = scene.open(user="updater[bot]")
    scene.forge.comment(pull, "I will update the rest in a separate PR.", "updater[bot]")
    scene.forge.comment(pull, "/opwatch help")
    scene.deliver()
    assert "something to do after the merge" in scene.answers(pull)[0]
    assert not FollowUp.objects.exists()
