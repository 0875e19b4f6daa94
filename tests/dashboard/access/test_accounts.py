import re

import pytest
from django.contrib.auth.models import User
from django.test import Client

from dashboard.access.models import ApiToken
from dashboard.models import Branch, Change, Repository


def logged_in(user):
    client = Client()
    client.force_login(user)
    return client, ApiToken.objects.create(user=user, name="script").issue_token()


def works(browser, token):
    api = Client().get("/api/v1/repositories", headers={"Authorization": f"Bearer {token}"})
    return browser.get("/account/").status_code == 200, api.status_code == 200


@pytest.mark.parametrize("in_bulk", [False, True])
def test_reactivating_an_account_brings_back_no_token_or_session(in_bulk):
    user, other = User.objects.create_user("one"), User.objects.create_user("other")
    old, others = logged_in(user), logged_in(other)
    user.save()
    assert works(*old) == (True, True)

    user.is_active = False
    User.objects.filter(pk=user.pk).update(is_active=False) if in_bulk else user.save()
    user.is_active = True
    user.save()

    assert works(*old) == (False, False)
    assert works(*others) == works(*logged_in(user)) == (True, True)


def test_no_page_links_to_the_admin_without_staff_status(client, world):
    user = User.objects.create_user("one", is_superuser=True)
    client.force_login(user)
    world.configure("enabled = false")

    def links(*pages):
        return re.findall('href="/admin/.*?"', "".join(client.get(page, follow=True).text for page in pages))

    overview = f"/r/{world.repository}/overview/"
    assert links("/", "/runners/", "/account/", overview, world.repository.get_absolute_url()) == []
    Branch.objects.update(length=0)
    assert links(overview) == []
    Repository.objects.all().delete()
    assert links("/") == []


def test_the_admin_finds_a_pull_request_as_pages_name_it(admin_client, world):
    world.merge(title="Add 2 ops, for #2")
    wanted = Change.objects.get(head__sha=world.merge(title="Add the norms"))
    world.runner.work()

    def found(model, typed):
        return list(admin_client.get(f"/admin/dashboard/{model}/", {"q": typed}).context["cl"].result_list)

    for typed in ("#2", " #2 ", "PR #2", "Add the norms (#2)", "norms"):
        assert found("change", typed) == [wanted], typed
    assert found("change", "#5") == found("change", "#" + "9" * 30) == found("bisection", "#2") == []
    assert wanted.head in [run.commit for run in found("run", "#2")]
