from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission, User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from dashboard.config import load_config
from dashboard.models import PullRequest, Repository
from dashboard.triage.models import Dismissal, FollowUp, Reading, Review
from dashboard.triage.review_status import note_standing, restate
from opcheck.core.errors import BadInput
from tests.dashboard.triage.generated import fill_inbox
from tests.dashboard.world import SUM, change_at

INBOX, FOLLOWUPS = "/r/project/inbox/", "/r/project/followups/"
LEFT_IN = {"project/<b>.py": "def total(values):\n    breakpoint()\n    return sum(values)\n"}


def listed(client, query=""):
    return [pull.number for pull in client.get(INBOX + query).context["page"]]


def test_the_inbox_leads_with_what_a_maintainer_can_settle_and_filters_it(world, client):
    now, broken = timezone.now(), change_at(world.merge({SUM: "wrong"}, files={"kernels/sum.py": "x = 1\n"}))
    world.runner.work()

    def propose(number, days, *, approved=False, requested=(), **fields):
        then = now - timedelta(days=days)
        pull = world.repository.pull_requests.create(number=number, state="open", updated_at=then, **fields)
        if approved:
            Review.objects.create(pull=pull, reviewer="One", stance="approved", said_at=then)
        note_standing(pull, opened_at=then, active_at=then, requested=list(requested))
        restate(pull.pk)

    propose(11, 0, draft=True)
    propose(12, 2, requested=["Two"])
    propose(13, 9)
    propose(14, 0, approved=True)
    propose(15, 400, approved=True)
    propose(16, 0, approved=True, current=broken)
    world.repository.pull_requests.create(number=17, state="open")

    assert listed(client) == [16, 14, 13, 12, 11, 15, 17]
    assert listed(client, "?state=Reviewer") == [13, 12]
    assert listed(client, "?reviewer=+@TWO&age=") == [12]
    assert listed(client, "?reviewer=one&state=merge") == [14, 15]
    assert listed(client, "?area=kernels") == [16]
    assert (listed(client, "?age=7"), listed(client, "?age=-1")) == ([13, 15], [16, 14, 11])
    for query in ("?age=soon", "?age=99999999999", "?state=<b>"):
        page = client.get(INBOX + query)
        assert (page.status_code, "is left out" in page.text, "<b>" in page.text) == (400, True, False)


@pytest.mark.parametrize(("address", "queries"), [(INBOX, 4), (f"{INBOX}?area=phi&age=1", 4), (FOLLOWUPS, 4)])
def test_a_list_takes_the_same_few_queries_however_long_it_is(world, client, address, queries):
    fill_inbox(world.repository, 200)
    with CaptureQueriesContext(connection) as captured:
        assert len(client.get(address).context["page"]) > 20
    assert len(captured) == queries


def test_old_history_is_read_on_demand_and_again_when_the_rules_change(world, client):
    change = change_at(world.merge(files=LEFT_IN))
    assert [each.rule for each in change.reading.findings] == ["debug-output"]
    Reading.objects.all().delete()
    address = f"/r/project/triage/{change.pk}/"
    assert f'hx-get="{address}"' in client.get(change.get_absolute_url()).text

    assert "project/&lt;b&gt;.py:2" in client.get(address).text
    page = client.get(change.get_absolute_url()).text
    assert ("debug-output" in page, f'hx-get="{address}"' in page) == (True, False)

    Repository.objects.update(overrides="[triage.rules]\ndebug-output = false")
    assert "debug-output" not in client.get(change.get_absolute_url()).text
    client.get(address)
    Repository.objects.update(overrides="")
    assert "debug-output" in client.get(address).text


def test_a_misspelt_rule_is_refused_by_name():
    with pytest.raises(BadInput, match="no rule 'debug': choose from"):
        load_config("sample", "[triage.rules]\ndebug = false")


def test_dismissing_and_closing_take_the_permission_and_can_be_undone(world, client):
    change = change_at(world.merge(files=LEFT_IN))
    followup = FollowUp.objects.create(pull=PullRequest.objects.get(), text="Later", made_at=timezone.now())
    key, user = change.reading.findings[0].key, User.objects.create_user("reader")
    dismiss, close = f"/r/project/triage/{change.pk}/dismiss/", f"{FOLLOWUPS}{followup.pk}/close/"
    client.force_login(user)
    assert [client.post(each, {"dismiss": key}).status_code for each in (dismiss, close)] == [403, 403]

    user.user_permissions.add(Permission.objects.get(codename="triage"))
    assert client.post(dismiss, {"dismiss": "no such key"}).status_code == 404
    assert "Dismissed by reader" in client.post(dismiss, {"dismiss": key}, follow=True).text
    assert "“Later”" not in client.post(close, follow=True).text
    assert "Closed by reader" in client.get(f"{FOLLOWUPS}?state=closed").text

    client.post(dismiss, {"restore": key})
    assert "“Later”" in client.post(close, {"reopen": ""}, follow=True).text
    assert not Dismissal.objects.exists()

    client.logout()
    Repository.objects.update(private=True)
    pages = (INBOX, FOLLOWUPS, f"{FOLLOWUPS}{followup.pk}/", f"/r/project/triage/{change.pk}/")
    assert {client.get(each).status_code for each in pages} == {404}
