import re
from dataclasses import replace

import pytest
from django.test import Client
from django.urls import reverse

from dashboard import tasks
from dashboard.judging import requests
from dashboard.models import Attempt, Check, Run
from opcheck.core import report_json
from opcheck.core.selection import Selection, Tier
from tests.dashboard.world import SUM, change_at, report_of

URL = "/api/v1/repositories/project/reports"


@pytest.fixture
def token(world, admin_client):
    world.configure("upload = true")
    form = {"repository": world.repository.pk, "name": "their CI"}
    return re.search(
        r"Bearer ([\w-]+)", admin_client.post(reverse("admin:dashboard_uploadtoken_add"), form).text
    )[1]


@pytest.fixture
def upload(token):
    def send(commit, statuses=None, *, body=None, url=URL, report_fields=None, **query):
        body = body or report_json.dumps(replace(report_of(statuses or {}), **report_fields or {}))
        return Client(headers={"Authorization": f"Bearer {token}"}).post(
            url,
            body,
            content_type="application/x-www-form-urlencoded",  # what curl --data-binary sends
            query_params={"variant": "cpu", "commit": commit, **query},
        )

    return send


def test_uploads_are_judged_in_any_order_and_marked_unconfirmed(client, world, upload):
    start, broken, mended = world.repo.head, world.merge(), world.merge()
    assert upload(mended).json()["verdict"] == "pending"
    tasks.sweep()
    assert client.get(Run.objects.get(commit__sha=broken).get_absolute_url()).status_code == 200
    upload(start)
    reply = upload(broken, {SUM: "wrong"}, base=start).json()

    assert (reply["verdict"], reply["regressed"], reply["confirmed"]) == ("regression", [SUM], False)
    assert world.verdicts(broken, mended) == ["regression", "fixed"]
    assert "unconfirmed" in client.get(reply["url"]).text
    assert world.runner.claim() is None


def test_a_commit_newer_than_the_last_fetch_is_found(world, upload):
    upload(world.repo.head)
    assert upload(world.repo.commit("Just merged (#9)").upper()).json()["verdict"] == "unchanged"


def test_a_push_of_several_commits_shares_the_blame(world, upload):
    start, between, head = world.repo.head, world.merge(), world.merge()
    upload(start)
    assert upload(head, {SUM: "wrong"}, base=start).json()["verdict"] == "regression"
    assert list(change_at(head).checks.get().passed_over.all()) == [change_at(between)]


def test_an_unmerged_head_is_held_against_the_base_that_it_was_built_on(client, world, upload):
    world.repo.git("checkout", "-b", "proposal")
    head = world.repo.commit("Proposed", {"proposed": "x\n"})
    world.repo.git("checkout", "main")
    trunk = world.merge()
    upload(trunk, {SUM: "wrong"})

    reply = upload(head, {SUM: "wrong"}, base=trunk).json()

    assert reply["verdict"] == "unchanged"
    assert [file["path"] for file in client.get(reply["url"]).context["files"]] == ["proposed"]


@pytest.mark.parametrize("difference", [{"suite": "newer"}, {"selection": Selection(seed=1)}])
def test_reports_of_different_suites_or_seeds_are_not_compared(world, upload, difference):
    upload(world.repo.head)
    assert upload(world.merge(), {SUM: "wrong"}, report_fields=difference).json()["verdict"] == "pending"


def test_a_second_upload_replaces_the_first_and_nothing_can_be_rerun(world, upload):
    upload(world.repo.head)
    head = world.merge()
    upload(head, {SUM: "wrong"})
    assert upload(head).json()["verdict"] == "unchanged"
    assert change_at(head).checks.get().counts == {"flaky": 1}
    assert not requests.rerun_change(change_at(head), "admin")
    assert not requests.rerun(Run.objects.first(), "admin")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ({"body": "{"}, 422, "JSON"),
        ({"body": '{"cases": []}'}, 422, "no cases"),
        ({"variant": "cuda"}, 422, "takes no uploads"),
        ({"report_fields": {"device": "cuda"}}, 422, "device"),
        ({"commit": "a" * 40}, 422, "must name its base"),
        ({"commit": "--all"}, 422, "commit"),
        ({"base": "b" * 40}, 422, "not on a watched branch"),
        ({"url": URL.replace("project", "other")}, 403, "another repository"),
    ],
)
def test_a_bad_upload_names_its_fault_and_stores_nothing(world, upload, arguments, status, cause):
    reply = upload(**{"commit": world.repo.head} | arguments)
    assert (reply.status_code, cause in reply.text) == (status, True), reply.text
    assert not Attempt.objects.exists()
    assert not Check.objects.exists()


def test_a_runners_token_cannot_upload(world, client):
    assert {each.post(URL).status_code for each in (client, world.runner.client)} == {401}


def test_an_upload_of_another_tier_is_the_answer_that_was_awaited(world, upload):
    full = {"selection": Selection(Tier.FULL)}
    upload(world.repo.head, report_fields=full)
    head = world.merge()
    upload(head, report_fields=full)
    assert world.verdicts(head) == ["unchanged"]
