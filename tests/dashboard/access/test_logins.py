from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client, RequestFactory

from dashboard.access.models import Strike
from dashboard.access.throttle import TRIES, TRIES_IN_ALL, WINDOW, client_address

RIGHT = "the right password"


@pytest.fixture(autouse=True)
def _owner(_server):
    User.objects.create_superuser("owner", password=RIGHT)


def log_in(password, address="192.0.2.1", name="owner", url="/login/", client=None):
    return (client or Client()).post(url, {"username": name, "password": password}, REMOTE_ADDR=address)


def test_both_forms_share_one_count_and_then_refuse_even_the_right_password():
    spellings = ["owner", " owner ", "ｏｗｎｅｒ", "owner", "owner"]
    for name, url in zip(spellings, ["/login/", "/admin/login/"] * TRIES, strict=False):
        assert log_in("wrong", name=name, url=url).status_code == 200
    for url in ("/login/", "/admin/login/"):
        refusal = log_in(RIGHT, url=url)
        assert (refusal.status_code, "sessionid" in refusal.cookies) == (429, False)
        assert 0 < int(refusal["Retry-After"]) <= WINDOW.total_seconds()
    assert log_in(RIGHT, "192.0.2.2").status_code == 302


def test_the_wait_ends_however_often_it_is_tried_meanwhile():
    for _ in range(TRIES):
        log_in("wrong")
    Strike.objects.update(at=F("at") - WINDOW + timedelta(minutes=1))
    assert {log_in("wrong").status_code for _ in range(TRIES)} == {429}
    Strike.objects.update(at=F("at") - timedelta(minutes=1))
    assert log_in(RIGHT).status_code == 302
    assert not Strike.objects.exists()


def test_strangers_cannot_keep_the_owner_out_of_a_browser_that_they_have_used():
    browser, other = Client(), Client()
    log_in(RIGHT, client=browser)
    browser.post("/logout/")
    User.objects.create_user("other", password=RIGHT)
    log_in(RIGHT, name="other", client=other)
    for number in range(TRIES_IN_ALL):
        log_in("wrong", f"192.0.2.{number}")

    assert log_in(RIGHT, "198.51.100.1").status_code == 429
    assert log_in(RIGHT, client=other).status_code == 429
    assert log_in(RIGHT, client=browser).status_code == 302
    assert [log_in("wrong", client=browser).status_code for _ in range(TRIES + 1)] == [200] * TRIES + [429]


def test_one_address_cannot_try_every_name_even_with_an_account_of_its_own():
    for number in range(TRIES_IN_ALL - 1):
        log_in("wrong", name=f"user{number}\0")
    assert log_in(RIGHT).status_code == 302
    assert [log_in("wrong", name=name).status_code for name in "ab"] == [200, 429]


@pytest.mark.parametrize(
    ("proxies", "forwarded", "address"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "198.51.100.1, 192.0.2.1", "192.0.2.1"),
        (2, "198.51.100.1, 192.0.2.1, 203.0.113.1", "192.0.2.1"),
        (2, "192.0.2.1", "127.0.0.1"),
        (1, "nonsense", "127.0.0.1"),
        (1, "2001:db8::1:2", "2001:db8::/64"),
        (1, "::ffff:192.0.2.1", "192.0.2.1"),
    ],
)
def test_only_what_a_known_proxy_wrote_is_believed(settings, proxies, forwarded, address):
    settings.OPWATCH_PROXY_COUNT = proxies
    assert client_address(RequestFactory().get("/", headers={"X-Forwarded-For": forwarded})) == address
