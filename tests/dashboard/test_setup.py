"""Every page and command says the same of what a repository lacks."""

import json
import re
from contextlib import suppress
from html import unescape

import pytest
from django.core.management import call_command

from dashboard.insights.queries.readiness import readiness
from dashboard.models import Attempt, Repository, Runner
from opcheck.core.errors import BadInput
from opwatch.watching import Watched
from tests import toy
from tests.dashboard.world import CASES, ScriptedRunner, ingest

NO_MODULE = "Traceback\nModuleNotFoundError: No module named '{}'"


def ended(problem, ending="failed"):
    return lambda job: {"ending": ending, "problem": problem}


def lacks(repository):
    return [str(each) for each in readiness(Repository.objects.get(pk=repository.pk)).lacks]


def words(client, url):
    return unescape(re.sub(r"</?code>", "`", client.get(url).content.decode()))


@pytest.mark.parametrize(
    ("preset", "toml", "said", "unsaid"),
    [
        ("custom", "", "has no adapter", "wheel"),
        ("paddle", "", "no way to get the framework", "adapter"),
        ("custom", 'target = "sample"\n[variants.cpu]\nenabled = false', "turned off", "adapter"),
        ("paddle", "[variants.ci]\nupload = true", "The variant `cpu` has no way", "adapter"),
        ("sample", "", "has no cpu runner", "adapter"),
    ],
)
def test_pages_and_commands_agree(repo, client, capsys, preset, toml, said, unsaid):
    repo.commit("Start")
    repository = ingest(repo, "--preset", preset, settings=toml)
    [lack] = readiness(repository).lacks
    assert (said in lack.finding, unsaid in str(lack)) == (True, False)

    for page in ("", "overview/", "setup/"):
        assert lack.finding in words(client, f"/r/project/{page}")
    [warning] = Watched(str(repo.path), None).warnings("")
    assert (lack.finding in warning, warning.endswith("/r/project/setup/")) == (True, True)
    capsys.readouterr()
    with suppress(SystemExit):
        call_command("doctor", "--json")
    assert any(lack.finding in each["finding"] for each in json.loads(capsys.readouterr().out)["checks"])
    if "runner" not in said:
        with pytest.raises(BadInput, match=re.escape(lack.finding)):
            call_command("verify", "project", "HEAD..HEAD")


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (NO_MODULE.format("tqdm.auto"), "`minigrad` needs `tqdm`, which the interpreter lacks"),
        (NO_MODULE.format("minigrad"), "Set `import_from`"),
        (NO_MODULE.format("minigrad._C"), "compiled or generated"),
        ("OSError: <b>`no` library</b>\x1b", "does not import: OSError: <b>'no' library</b>."),
        (
            ended("The runner's interpreter lacks tqdm, which this commit declares as a dependency."),
            "needs `tqdm`",
        ),
        (ended("The build failed with status 2."), "The build failed with status 2."),
        (dict.fromkeys(CASES, "error"), "imports, but no case works"),
    ],
)
def test_what_only_a_run_shows_is_said_until_one_works(world, client, script, said):
    world.runner.script[world.repo.head] = script
    world.merge(script)
    assert lacks(world.repository) == []
    world.runner.work()

    [lack] = lacks(world.repository)
    assert said in lack
    page = client.get("/r/project/setup/").content.decode()
    assert ("See the run" in page, "<b>" in page) == (True, False)

    world.merge()
    world.runner.work()
    assert lacks(world.repository) == []
    assert "project runs" in words(client, "/r/project/setup/")


def test_a_change_that_breaks_the_import_is_no_fault_of_the_setup(world):
    sha = world.merge(NO_MODULE.format("typo"))
    world.propose(7, sha, NO_MODULE.format("typo"))
    world.runner.work()
    assert (world.verdicts(sha), lacks(world.repository)) == (["regression"], [])


def test_watching_again_with_what_was_lacking_judges_the_newest_change(repo, tmp_path):
    shas = [repo.commit(title, {"version": title}) for title in ("Start", "Second")]
    (tmp_path / "adapter.py").write_text(toy.ADAPTER)
    (tmp_path / "opwatch.toml").write_text(toy.SETTINGS)
    lacking = ScriptedRunner(script=dict.fromkeys(shas, NO_MODULE.format("tqdm")))
    watched = Watched(str(repo.path), tmp_path / "opwatch.toml")
    watched.check_newest([])
    assert {each.priority for each in Attempt.objects.all()} == {Attempt.Priority.ASKED}
    assert list(watched.warnings("")) == []
    lacking.work()
    assert ["`toy` needs `tqdm`" in each for _ in range(2) for each in watched.warnings("")] == [True]

    Runner.objects.update(seen_at=None)
    other = ScriptedRunner("other", environments={"*": "with-tqdm"})
    watched = Watched(str(repo.path), None)
    watched.check_newest(list(Runner.objects.attached()))
    assert list(watched.warnings("")) == []
    other.work()
    assert (watched.repository.changes.get(head__sha=shas[1]).verdict, lacks(watched.repository)) == (
        "unchanged",
        [],
    )
