"""Dismissals, promises and authors' names, as pull requests really bring them."""

import re

import pytest

from dashboard.models import Repository
from dashboard.triage.briefs import brief_of
from dashboard.triage.models import Dismissal, FollowUp, Reading
from dashboard.triage.reading import reading_of
from tests.changes.routing.test_routes import by

pytestmark = pytest.mark.thorough

PATH = "project/scale.py"
SOUND = "def scale(x):\n    x = load(x)\n    x = twice(x)\n    return x\n"
ONE = SOUND.replace("    return", "    print(x)\n    return")
TWO = ONE.replace("    x = load", "    print(x)\n    x = load")


def shown(scene, pull):
    """The comment's findings: the key of each place."""
    return dict(re.findall(r"^- `(\S+:\d+)` .*<sub>(\w{12})", scene.comment(pull), re.MULTILINE))


@pytest.fixture
def pull(scene, repo):
    Repository.objects.update(overrides="catch_up = 0")
    repo.commit("Add scale", {PATH: SOUND})
    pull = scene.open(files={PATH: ONE})
    scene.settle()
    return pull


def test_a_stored_dismissal_follows_its_finding_and_hides_no_second_one(scene, repo, pull):
    # As the release stored them.
    reading = Reading.objects.get(change__head__sha=pull.head)
    reading.found = [
        {k: v for k, v in each.items() if k not in ("extent", "given_key")} for each in reading.found
    ]
    reading.save()
    stored = reading.change.pull_request
    Dismissal.objects.create(pull=stored, key=shown(scene, pull)[f"{PATH}:4"], by="someone")

    scene.forge.push(pull, {PATH: TWO})
    scene.settle()
    second = shown(scene, pull)
    assert list(second) == [f"{PATH}:2"]

    repo.commit("Rename it", {PATH: None, "project/scaling.py": SOUND})
    scene.forge.push(pull, {"project/scaling.py": TWO})
    scene.settle()
    assert shown(scene, pull) == {"project/scaling.py:2": second[f"{PATH}:2"]}

    scene.forge.merge(pull, rebase=True)
    scene.deliver()
    stored.refresh_from_db()
    landing = stored.landing
    reading_of(landing)
    assert [each.line for each in brief_of(landing).findings] == [2]


def test_a_finding_is_dismissed_after_the_merge(scene, pull, client):
    [key] = shown(scene, pull).values()
    scene.forge.merge(pull)
    scene.deliver()
    scene.forge.comment(pull, f"/opwatch dismiss {key}")
    scene.deliver()

    assert ([content for _, content in scene.forge.reactions], shown(scene, pull)) == (["+1"], {})
    assert "Dismissed by a-maintainer" in client.get("/r/project/pull/1/", follow=True).text


def test_a_promise_beside_a_negation_makes_a_follow_up(scene):
    pull = scene.open()
    promises = [
        "This PR is already big, will fix in the next PR",
        "Can't do it here, will fix in the next PR",
        "这个PR已经很大了，下个PR修改",
    ]
    for body in (*promises, "It is already big, so I won't fix it in the next PR"):
        scene.forge.comment(pull, body)
    scene.deliver()
    assert list(FollowUp.objects.values_list("text", flat=True)) == promises


def test_the_author_is_no_reviewer_under_another_name(scene, repo):
    Repository.objects.update(overrides="catch_up = 0")
    repo.commit("Work", {"sum.py": "# 1\n"}, **by("Former name", "former@example.com"))
    repo.commit("Work", {"sum.py": "# 2\n"}, **by("Colleague"))
    repo.commit("Join names", {".mailmap": "A <a@example.com> <former@example.com>\n"})
    pull = scene.open()
    scene.settle()
    assert ("`Colleague`" in scene.comment(pull), "Former name" in scene.comment(pull)) == (True, False)
    assert "`A`" not in scene.comment(pull)
