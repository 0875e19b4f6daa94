"""Forms as a browser sends them: twice, or after the session has lapsed."""

import re
from datetime import timedelta
from html import unescape

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from dashboard.access import resubmission
from dashboard.access.models import ApiToken, Submission
from dashboard.models import Change, Mute, Runner, UploadToken
from tests.dashboard.test_admin import mute as mute_in_admin
from tests.dashboard.world import SUM, change_at

MUTE = {"pattern": SUM, "reason": "A race", "days": 14}


@pytest.fixture
def browser(admin_user):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin_user)
    return client


def form(browser, **fields):
    """As on a page that was just loaded."""
    return fields | {"csrfmiddlewaretoken": str(browser.get("/account/").context["csrf_token"])}


def stored():
    models = (LogEntry, ApiToken, Runner, UploadToken, Mute)
    return [list(model.objects.order_by("pk").values()) for model in models]


def test_a_form_that_is_sent_twice_is_carried_out_once(browser, world):
    change, runner = change_at(world.merge({SUM: "wrong"})), Runner.objects.get()
    world.runner.work()
    token = ApiToken.objects.create(user_id=browser.session["_auth_user_id"], name="old")
    for url, fields in [
        (f"/changes/{change.pk}/rerun/", {}),
        (f"/r/{world.repository}/mutes/new/", MUTE),
        ("/account/", {"name": "nightly"}),
        (f"/account/tokens/{token.pk}/revoke/", {}),
        ("/admin/dashboard/runner/add/", {"name": "gpu-1"}),
        ("/admin/dashboard/runner/", {"action": "issue_token", "_selected_action": runner.pk}),
        ("/admin/dashboard/uploadtoken/add/", {"name": "ci", "repository": world.repository.pk}),
    ]:
        before, sent = stored(), form(browser, **fields)
        browser.post(url, sent)
        once = stored()
        again = browser.post(url, sent, follow=True)
        assert before != once == stored(), url
        assert (again.status_code, "sent already" in again.text, "opw_" in again.text) == (200, True, False)


def test_only_a_page_with_a_token_is_remembered_for_long(browser, monkeypatch):
    runner = Runner.objects.create(name="gpu-1")
    drain, issue = form(browser), form(browser, name="nightly")
    monkeypatch.setattr(resubmission, "DOUBLE_CLICK", timedelta(0))
    for _ in range(2):
        Runner.objects.update(draining=False)
        browser.post(f"/runners/{runner.pk}/drain/", drain)
        browser.post("/account/", issue)
        assert (Runner.objects.get().draining, ApiToken.objects.count()) == (True, 1)
    browser.post("/account/", form(browser, name="nightly"))
    assert ApiToken.objects.count() == 2


def test_a_refused_form_is_refused_again_with_its_cause(browser):
    sent = form(browser, name="")
    assert all("is required" in browser.post("/account/", sent).text for _ in range(2))


@pytest.mark.parametrize(("meanwhile", "tokens"), [({"led_to": "/account/"}, 1), (None, 2)])
def test_a_repeat_waits_for_the_first_and_stands_in_if_that_fails(browser, monkeypatch, meanwhile, tokens):
    sent, first = form(browser, name="nightly"), Submission.objects.all()
    browser.post("/account/", sent)
    first.update(led_to="")
    monkeypatch.setattr("time.sleep", lambda _: first.update(**meanwhile) if meanwhile else first.delete())
    browser.post("/account/", sent)
    assert ApiToken.objects.count() == tokens


def test_cases_have_one_mute_and_unmuting_says_what_is_left(admin_client, world):
    url = f"/r/{world.repository}/mutes/new/"
    for days in (14, 14, 30, 2):
        admin_client.post(url, MUTE | {"days": days})
    mute = Mute.objects.get()
    assert ((mute.expires_at - timezone.now()).days, LogEntry.objects.count()) == (29, 2)
    assert "have a mute" in mute_in_admin(admin_client, world, pattern=SUM).text

    mute.pk = None
    mute.save()  # as an earlier release stored a double click
    mute_in_admin(admin_client, world, pattern="sum/*")
    assert "that of sum/* still holds" in admin_client.post(f"/mutes/{mute.pk}/unmute/", follow=True).text
    assert "ended already" in admin_client.post(f"/mutes/{mute.pk}/unmute/", follow=True).text
    assert Mute.objects.get().pattern == "sum/*"


def test_a_mute_lasts_a_year_at_most_but_a_stored_one_can_be_edited(admin_client, world):
    assert "365 days at most" in mute_in_admin(admin_client, world, expires_at_0="2099-01-01").text
    old = world.repository.mutes.create(pattern=SUM, reason="A race", expires_at="2099-01-01T00:00:00.5Z")
    fields = {"repository": world.repository.pk, "expires_at_0": "2099-01-01", "expires_at_1": "00:00"}
    admin_client.post(f"/admin/dashboard/mute/{old.pk}/change/", MUTE | fields | {"reason": "Known"})
    assert Mute.objects.get().reason == "Known"


def test_the_login_after_a_lapsed_session_leads_back(admin_client):
    for url, fields, referrer, back in [
        ("/changes/1/rerun/", {}, "http://testserver/runners/?a=1&b=2", "/runners/?a=1&b=2"),
        ("/runs/1/cancel/", {"next": "/runners/"}, "", "/runners/"),
        ("/account/tokens/1/revoke/", {}, "http://testserver/account/", "/account/"),
        ("/admin/bot/link/watch/", {}, "http://testserver/admin/", "/admin/"),
        ("/changes/1/rerun/", {}, "http://elsewhere.example/runners/", "/"),
        ("/changes/1/rerun/", {}, "http://testserver//elsewhere.example/", "/"),
    ]:
        Session.objects.all().delete()
        reply = admin_client.post(url, fields, HTTP_REFERER=referrer)
        [login] = {*re.findall('href="(/login/.*?)"', reply.text)} or [reply.url]
        assert admin_client.post(unescape(login), {"username": "admin", "password": "password"}).url == back


def test_a_first_run_is_not_logged_as_a_rerun(admin_client, world):
    for _ in range(2):
        admin_client.post(f"/changes/{Change.objects.get().pk}/rerun/")
    logged = LogEntry.objects.order_by("pk").values_list("change_message", flat=True)
    assert [message.partition(",")[0] for message in logged] == ["Run", "Rerun"]
