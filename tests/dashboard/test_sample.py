"""The sample as a first start leaves it. test_serve.py has real runners judge it."""

import html

import pytest
from django.contrib.auth.models import User

from bot.models import Link
from dashboard.models import Attempt, Change, PullRequest, Repository
from dashboard.triage.models import FollowUp, Reading
from opwatch.sample import add_sample
from tests.dashboard.world import SUM, ScriptedRunner, ingest

LABEL = "This is a sample"


def test_each_page_has_something_to_show_and_nothing_is_for_github(client):
    def page(address):
        return html.unescape(client.get(f"/r/sample/{address}", follow=True).text)

    def comment(number):
        return page(f"pull/{number}/").partition('id="bot-comment"')[2].partition("</details>")[0]

    client.force_login(User.objects.create_superuser("admin"))
    sample = add_sample()
    proposed = sample.pull_requests.filter(state="open").select_related("current__head")
    pulls = {pull.number: pull for pull in proposed}
    assert "Opwatch: Running" in comment(16)

    runner = ScriptedRunner()
    runner.script[pulls[16].head_sha] = {SUM: "wrong"}
    while any(each.current.verdict == "pending" for each in proposed.all()):
        runner.finish(runner.claim())

    rules = {
        number: [each.rule for each in Reading.objects.get(change=pull.current).findings]
        for number, pull in pulls.items()
    }
    assert rules == {
        15: [],
        16: ["loosened-tolerance"],
        17: [],
        18: ["breaking-api"],
        19: [],
        20: ["debug-output"],
    }
    assert "Opwatch: Regression" in comment(16)
    assert SUM in comment(16)
    assert "It can be reviewed in" in comment(15)
    assert "restore rtol" in comment(17)
    assert "2 of 2 in a stack" in comment(20)
    assert pulls[20].current.base == pulls[19].head_sha
    assert "Refresh from GitHub" not in page("pull/16/")

    assert FollowUp.objects.owed(sample).get().finding["rule"] == "loosened-tolerance"
    assert "restore rtol" in page("followups/")
    assert "v0.1.1 → v0.1.2" in page("compare/")
    assert {pull.standing.reason for pull in proposed.all()} == {"regression", "unreviewed", "draft"}
    for listing in map(page, ("pulls/", "inbox/")):
        assert LABEL in listing
        assert all(pull.title in listing for pull in pulls.values())

    assert {*sample.changes.values_list("author", flat=True), *proposed.values_list("author", flat=True)} == {
        "Opwatch sample"
    }
    assert not Link.objects.exists()

    def counts():
        return [model.objects.count() for model in (Repository, Change, PullRequest, FollowUp, Attempt)]

    before = counts()
    assert add_sample() is None
    assert counts() == before


@pytest.mark.parametrize("likeness", [{"preset": "sample"}, {"name": "sample", "preset": "sample"}])
def test_a_users_own_repository_is_not_called_generated(client, repo, likeness):
    repo.commit("Start", {"version": "0"})
    Repository.objects.filter(pk=ingest(repo).pk).update(**likeness)
    own = Repository.objects.get()

    assert LABEL not in client.get(own.get_absolute_url()).text
    assert client.get(f"/api/v1/repositories/{own.name}").json()["is_sample"] is False
