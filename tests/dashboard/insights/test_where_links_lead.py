"""A page about another branch's change leads to that branch's pages, and the inbox says why a row leads."""

import re

import pytest

from changes.reviews.waiting import Reason
from dashboard.models import PullRequest
from dashboard.triage.models import Standing
from tests.dashboard.world import SUM, change_at, ingest


@pytest.mark.thorough
def test_a_release_branchs_pages_stay_on_it(client, world):
    shared = world.merge()
    world.repo.git("branch", "release")
    ingest(world.repo, "--branch", "release")
    world.repo.git("checkout", "release")
    world.runner.script[own := world.repo.commit("A backport (#9)", {"a": "1"})] = {SUM: "wrong"}
    world.repo.git("checkout", "main")
    ingest(world.repo, "--branch", "release")
    proposed = world.propose(20, own)
    PullRequest.objects.filter(number=20).update(base_branch="release")
    world.runner.work()

    def queries(address):
        return set(re.findall(r'href="/r/project/(?:overview|grid)/([^"]*)"', client.get(address).text))

    change = change_at(own)
    check = change.checks.get()
    for address in (
        change.get_absolute_url(),
        check.head.run.get_absolute_url(),
        f"/checks/{check.pk}/regressed/",
        f"/r/project/diffs/{change.pk}/?path=a",
        *(f"/r/project/{part}/{change.pk}/" for part in ("splits", "triage", "coverage/changes")),
        proposed.get_absolute_url(),
        f"/r/project/case/?id={SUM}&at=9",
        "/r/project/coverage/?at=release",
    ):
        assert queries(address) == {"?branch=release"}, address
    assert 'href="/r/project/coverage/?at=release"' in client.get("/r/project/ops/?branch=release").text
    assert queries(change_at(shared).get_absolute_url()) == {""}


def test_the_inboxs_top_row_says_that_it_is_approved(client, world):
    for number, rank in ((1, 0), (2, 1 + Reason.REGRESSION.rank)):
        pull = world.repository.pull_requests.create(number=number, state="open", title="A proposal")
        Standing.objects.create(pull=pull, reason=Reason.REGRESSION, waits_for="author", rank=rank)
    said = re.findall(r"(Approved, but it|It) makes an op worse", client.get("/r/project/inbox/").text)
    assert said == ["Approved, but it", "It"]
