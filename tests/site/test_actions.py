"""What the buttons and their routes in the API do, who may, and what the log says of it."""

import re
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission, User
from django.test import Client
from django.urls import reverse

from dashboard.access.models import ApiToken
from dashboard.models import Attempt, Bisection, Change, Mute, Repository, Runner
from tests.dashboard.world import SUM
from tests.site.stage import PRIVATE

MUTES = f"/api/v1/repositories/{PRIVATE}/mutes"


def join(stage, *groups):
    """The reader becomes staff, in these of the ready-made groups."""
    for migration in ("0002_groups", "0003_triage_group"):
        import_module(f"dashboard.access.migrations.{migration}").create_groups(apps, None)
    User.objects.filter(username="reader").update(is_staff=True)
    stage.users["reader"].groups.set(Group.objects.filter(name__in=groups))


def last_logged():
    entry = LogEntry.objects.latest("pk")
    return f"{entry.user}: {entry.object_repr}: {entry.get_change_message()}"


def verdict(change):
    return Change.objects.get(pk=change.pk).verdict


@pytest.mark.parametrize("group", ["Rerun", "Mute", "Runners", "Triage", "Settings"])
def test_a_group_allows_its_own_job_and_no_other(stage, group):
    Group.objects.all().delete()
    join(stage, group)
    script, rows = stage.script("reader"), stage.rows
    replies = {
        "Rerun": script.post(f"/api/v1/changes/{stage.merged.pk}/rerun"),
        "Mute": script.delete(f"/api/v1/mutes/{rows['mutes'].pk}"),
        "Runners": script.post(f"/api/v1/runners/{rows['runners'].pk}/drain"),
        "Triage": script.post(f"/api/v1/followups/{rows['followups'].pk}/close"),
        "Settings": stage.client("reader").get(f"/admin/dashboard/repository/{stage.repository.pk}/change/"),
    }
    assert {job: reply.status_code for job, reply in replies.items() if reply.status_code != 403} == {
        group: 204 if group == "Mute" else 200
    }


def test_one_who_may_only_look_at_a_repository_sees_no_credential(stage):
    join(stage)
    stage.users["reader"].user_permissions.add(Permission.objects.get(codename="view_repository"))
    secrets = {"source": "https://me:s3cret@example.invalid/a.git", "overrides": 'env.KEY = "s3cret"'}
    Repository.objects.filter(name=PRIVATE).update(**secrets)
    for url in (
        "/admin/dashboard/repository/",
        f"/admin/dashboard/repository/{stage.repository.pk}/change/",
        "/api/v1/repositories",
    ):
        page = stage.client("reader").get(url).text
        assert (PRIVATE in page, "s3cret" in page) == (True, False)


def test_a_token_is_shown_once_reruns_as_its_user_and_ends_when_revoked(stage):
    browser = stage.client("admin")
    secret = re.search(r"Bearer (\S+)<", browser.post("/account/", {"name": "nightly"}).text)[1]
    assert secret not in browser.get("/account/").text + str(list(ApiToken.objects.values()))
    script = Client(headers={"Authorization": f"Bearer {secret}"}, enforce_csrf_checks=True)
    rerun = f"/api/v1/runs/{stage.rows['runs'].pk}/rerun"

    assert [script.post(rerun).json()["done"] for _ in range(2)] == [True, False]
    assert (Attempt.objects.latest("pk").asked_by, verdict(stage.merged)) == ("admin", "pending")
    assert last_logged() == f"admin: {stage.rows['runs']}: Rerun, through the API with the token “nightly”."
    assert "nightly" in browser.get("/admin/admin/logentry/", {"q": "Rerun"}).text

    revoke = reverse("revoke_token", args=[ApiToken.objects.get(name="nightly").pk])
    assert stage.client("reader").post(revoke).status_code == 404
    browser.post(revoke)
    assert script.get("/api/v1/repositories").status_code == 401


def test_a_token_ends_with_its_users_account_and_no_other_kind_stands_in(stage):
    assert stage.script("reader").get("/api/v1/me").json() == {"username": "reader", "permissions": []}
    User.objects.update(is_active=False)
    others = [stage.repository.upload_tokens.create(name="CI"), Runner.objects.create(name="spare")]
    for secret in (stage.tokens["reader"], *(each.issue_token() for each in others), ""):
        assert Client().get("/api/v1/me", headers={"Authorization": f"Bearer {secret}"}).status_code == 401


def test_a_runner_is_drained_on_its_page_and_resumed_in_bulk(stage):
    browser, runner = stage.client("admin"), stage.rows["runners"]
    assert browser.post(reverse("act_on_runner", args=[runner.pk, "drain"]))["Location"] == "/runners/"
    assert (Runner.objects.get().state, last_logged()) == ("draining", "admin: scripted: Drain, on a page.")
    browser.post("/admin/dashboard/runner/", {"action": "resume", "_selected_action": [runner.pk]})
    assert (Runner.objects.get().state, last_logged()) == (
        "attached",
        "admin: scripted: Resume, in the admin.",
    )


def test_changes_are_rerun_and_cancelled_in_bulk_and_each_is_logged(stage):
    chosen = [stage.merged, stage.proposed]
    for action, pending in (("rerun", True), ("cancel", False)):
        form = {"action": action, "_selected_action": [each.pk for each in chosen]}
        stage.client("admin").post("/admin/dashboard/change/", form)
        assert [verdict(each) == "pending" for each in chosen] == [pending] * 2
        logged = LogEntry.objects.filter(
            change_message=f"{action.title()}, in the admin. Repository: {PRIVATE}."
        )
        assert {entry.get_edited_object() for entry in logged} == set(chosen)


def test_a_case_is_muted_and_unmuted_from_a_page(stage):
    browser, url = stage.client("admin"), reverse("mute_case", args=[PRIVATE])
    assert f'value="{SUM}"' in browser.get(url, {"pattern": SUM}).text
    form = {"pattern": " SUM/* ", "variant": "CPU", "reason": "已知问题", "days": 3, "next": "/runners/?a=1"}
    assert "has these variants" in browser.post(url, form | {"variant": "tpu"}).text
    assert browser.post(url, form)["Location"] == "/runners/?a=1"
    assert (verdict(stage.merged), "已知问题" in last_logged()) == ("unchanged", True)

    browser.post(reverse("unmute", args=[Mute.objects.get(pattern="sum/*", muted_by="admin").pk]))
    assert verdict(stage.merged) == "regression"
    assert last_logged().startswith("admin: sum/*: Unmuted, on a page.")


@pytest.mark.parametrize(
    "wrong",
    [{"pattern": "summ/*"}, {"reason": " "}, {"reason": "\0"}, {"reason": "\ud800"}, {"days": 10**30}],
)
def test_a_mute_through_the_api_is_checked_as_one_on_a_page(stage, wrong):
    script, body = stage.script("admin"), {"pattern": "sum/*", "reason": "A race"}
    refusal = script.post(MUTES, body | wrong, "application/json")
    assert (refusal.status_code, refusal.json()["detail"][0]["loc"][-1]) == (422, *wrong)
    made = script.post(MUTES, body, "application/json").json()
    assert script.get(MUTES).json()["items"][0] == made


def test_a_bisection_is_started_and_cancelled(stage):
    browser, script, check = stage.client("admin"), stage.script("admin"), stage.rows["checks"]
    Bisection.objects.all().delete()
    assert (
        "does not fail" in browser.post(reverse("bisect", args=[check.pk]), {"case": "a\0"}, follow=True).text
    )
    assert (
        script.post(f"/api/v1/checks/{check.pk}/bisect", {"case": "a"}, "application/json").status_code == 422
    )

    browser.post(reverse("bisect", args=[check.pk]), {"case": SUM})
    assert last_logged() == f"admin: {SUM} at #1: Bisect, on a page."
    again = script.post(f"/api/v1/checks/{check.pk}/bisect", {"case": SUM}, "application/json").json()
    assert (again["id"], again["start"]["pull_request"]) == (Bisection.objects.get().pk, 1)
    Bisection.objects.update(state="searching")
    browser.post(reverse("cancel_bisection", args=[again["id"]]))
    assert Bisection.objects.get().cancelled_by == "admin"


def test_a_finding_is_dismissed_and_restored(stage):
    script, findings = stage.script("admin"), f"/api/v1/changes/{stage.proposed.pk}/findings"
    first = script.get(findings).json()["items"][0]
    for action, dismissed in (("dismiss", [first]), ("restore", [])):
        assert script.post(f"{findings}/{first['key']}/{action}").status_code == 204
        assert script.get(findings, {"dismissed": True}).json()["items"] == dismissed


@pytest.mark.parametrize(
    "elsewhere", ["//example.invalid/", "https://example.invalid/", "/\\example.invalid", "admin:index"]
)
def test_a_button_leads_back_only_within_the_site(stage, elsewhere):
    url = reverse("act_on_runner", args=[stage.rows["runners"].pk, "resume"])
    assert stage.client("admin").post(url, {"next": elsewhere})["Location"] == "/runners/"


def test_the_log_outlasts_the_wish_to_delete_it(stage):
    browser, entry = stage.client("admin"), LogEntry.objects.get()
    assert browser.post(f"/admin/admin/logentry/{entry.pk}/delete/", {"post": "yes"}).status_code == 403
    assert browser.post(f"/admin/auth/user/{entry.user_id}/delete/", {"post": "yes"}).status_code == 403
