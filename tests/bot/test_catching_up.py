"""What changes on GitHub with no new commit."""

import re

import pytest

from bot import tasks
from bot.models import Link
from dashboard.models import PullRequest
from dashboard.triage.models import Dismissal
from tests.bot.forge import MAINTAINER, Pull
from tests.bot.test_followups import unzip

pytestmark = pytest.mark.long


def test_mergeable_is_asked_again_until_github_knows(scene):
    pull = scene.open(mergeable=False)
    scene.forge.review(pull, "APPROVED")
    pull.computing = 99
    scene.settle()
    assert scene.waiting(pull) == ("ci", "undecided")

    pull.computing = 1
    scene.link.repository.watched = False  # so that no poll finds it
    scene.link.repository.save()
    for _ in range(2):
        scene.let_time_pass()
    assert scene.waiting(pull) == ("author", "conflicts")


@pytest.mark.thorough
def test_a_conflict_that_the_branch_brings_is_noticed(scene):
    pull = scene.open()
    scene.forge.review(pull, "APPROVED")
    scene.settle()
    scene.let_time_pass()
    pull.mergeable, pull.computing = False, 2
    for _ in range(2):
        scene.let_time_pass()
    assert scene.waiting(pull) == ("author", "conflicts")


@pytest.mark.thorough
def test_two_pull_requests_of_one_commit_each_have_their_page(scene, repo, admin_client):
    repo.commit("Add unzip", unzip() | {"project/__init__.py": "from .unzip import unzip\n"})
    forge, old = scene.forge, scene.open(files=unzip(", len=1"), title="First try")
    scene.settle()
    forge.change(old, "closed", state="closed")
    new = forge.pulls[2] = Pull(2, "Second try", MAINTAINER, old.head)
    repo.git("update-ref", "refs/pull/2/head", new.head)
    forge.change(new, "opened")
    scene.settle()

    for pull in (new, old):
        link = re.search(r"\[details\]\(https?://[^/]*(.*?)\)", scene.comment(pull))[1]
        page = admin_client.get(f"/r/project/pull/{pull.number}/", follow=True)
        assert page.redirect_chain == [(link, 302)]
        assert f'<span class="ref">#{pull.number}</span> {pull.title}</h1>' in page.text
        address, key = re.search(
            r'action="([^"]*/dismiss/[^"]*)".*?name="dismiss" value="(\w+)"', page.text, re.S
        ).groups()
        assert admin_client.post(address, {"dismiss": key}).url == f"{link}#triage"
        assert Dismissal.objects.latest("id").pull.number == pull.number


@pytest.mark.thorough
def test_an_edited_title_shows_and_those_that_closed_with_no_link_leave_the_inbox(scene, client):
    edited, closed = scene.open(), scene.open()
    scene.deliver()
    scene.forge.change(edited, "edited", title="Better words")
    scene.deliver()
    assert "Better words</h1>" in client.get("/r/project/pull/1/", follow=True).text

    Link.objects.all().delete()
    scene.forge.change(closed, "closed", state="closed")
    scene.forge.change(edited, "edited", title="Best words")
    Link.objects.create(repository=scene.link.repository, full_name="owner/project")
    tasks.poll_all()
    tasks.sweep()
    assert [each.current.title for each in PullRequest.objects.filter(state="open")] == ["Best words"]
