"""Every route, as an anonymous user, a reader and an admin."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard.models import Commit, Repository
from tests.site.conftest import text_of
from tests.site.hostile import Markup, sources_in
from tests.site.routes import all_routes
from tests.site.stage import PRIVATE, PUBLIC

EVERYONE = ("anonymous", "reader", "admin")
# They name nothing on purpose.
ABSENT = {
    "api/<path:rest>",
    "admin/(?P<url>.*)$",
    "admin/r/<path:content_type_id>/<path:object_id>/",
    "runner/v1/",
}
NEED_A_PERMISSION = {"mute_case"}


def is_turned_away(reply):
    return reply.status_code in (401, 403, 404, 405) or "/login/?next=" in reply.get("Location", "")


def leaks(stage, url, reply):
    """What it tells of the private repository, that its address did not say already."""
    shas = [
        sha[:7] for sha in Commit.objects.filter(repository=stage.repository).values_list("sha", flat=True)
    ]
    said = text_of(reply) + reply.get("Location", "")
    return [
        *(each for each in sources_in(said) if each not in sources_in(url)),
        *(each for each in (PRIVATE, "owner/project", *shas) if each in said and each not in url),
    ]


def test_an_admin_gets_every_page(walk):
    def is_right(route, status):
        read_only = route.in_admin and route.pattern.endswith(("/add/", "/delete/", "autocomplete/"))
        return status in ((404,) if route.pattern in ABSENT else (200, 302, 405, *[403] * read_only))

    statuses = {route: reply.status_code for route, reply in walk("admin").items()}
    assert {route.pattern: status for route, status in statuses.items() if not is_right(route, status)} == {}


def test_a_reader_gets_what_an_admin_does_but_the_admin_and_the_forms(walk):
    for route, reply in walk("reader").items():
        if route.in_admin or route.name in NEED_A_PERMISSION:
            assert is_turned_away(reply) or route.pattern == "admin/login/" or route.name == "logout", route
        else:
            assert reply.status_code == walk("admin")[route].status_code, route


def test_without_a_login_a_private_repository_shows_nowhere(stage, walk):
    replies = walk("anonymous")
    assert [
        route.pattern for route in replies if route.names_something and not is_turned_away(replies[route])
    ] == []
    found = {route.pattern: leaks(stage, route.url(stage), reply) for route, reply in replies.items()}
    assert {pattern: leaked for pattern, leaked in found.items() if leaked} == {}
    assert sum(bool(leaks(stage, route.url(stage), reply)) for route, reply in walk("reader").items()) > 50


def test_a_private_repository_is_answered_for_as_one_that_does_not_exist(stage, client, walk):
    for route, reply in walk("anonymous").items():
        if route.names_something and not route.in_admin:
            missing = client.get(route.url(stage, name="no-such-name", pk=2**40))
            assert reply.status_code == missing.status_code, route
            if route.in_api:
                assert reply.content == missing.content, route


def test_a_public_repository_is_no_way_to_the_rows_of_a_private_one(stage, client):
    urls = [route.url(stage, name=PUBLIC) for route in all_routes() if "name>" in route.pattern]
    for query in (PRIVATE, stage.merged.head.sha, "%231", "sum", f"{stage.repository.github_url}/pull/1"):
        urls += [f"/search/?q={query}", f"/api/v1/search?q={query}"]
    for url in urls:
        reply = client.get(url, follow=True)
        assert (reply.status_code < 500, leaks(stage, url, reply)) == (True, []), url


def test_a_public_repository_needs_no_login(stage, client, walk):
    Repository.objects.update(private=False)
    for route, reply in walk("reader").items():
        if route.names_something and not is_turned_away(reply):
            public = client.get(route.url(stage))
            assert public.status_code == reply.status_code, route
            assert "fetch" not in sources_in(text_of(public)), route  # git's errors are for staff


@pytest.mark.parametrize("who", ["anonymous", "reader", "a reader's token", "another site, for an admin"])
def test_nothing_is_changed_by(stage, who):
    client = {
        "a reader's token": lambda: stage.script("reader"),
        "another site, for an admin": lambda: stage.client("admin", enforce_csrf_checks=True),
    }.get(who, lambda: stage.client(who))()
    own = {"login/", "admin/login/", "logout/", "admin/logout/", "account/", "account/password/", "api/v1/"}
    for route in all_routes():
        if route.pattern in own and "admin" not in who:
            continue
        for method in ("POST", "DELETE") if route.in_api else ("POST",):
            with CaptureQueriesContext(connection) as queries:
                reply = client.generic(method, route.url(stage))
            writes = [
                each["sql"]
                for each in queries
                if re.match('INSERT|DELETE|UPDATE (?!"access_api)', each["sql"])
            ]
            assert (is_turned_away(reply), writes) == (True, []), (method, route, reply)


@pytest.mark.parametrize("who", EVERYONE)
def test_every_reply_has_a_strict_policy_and_every_page_keeps_to_it(walk, who):
    for route, reply in walk(who).items():
        policy = reply["Content-Security-Policy"]
        assert {"default-src 'none'", "script-src 'self'", "style-src 'self'"} <= set(policy.split("; ")), (
            route
        )
        assert reply["X-Content-Type-Options"] == "nosniff"
    pages = {
        route.pattern: text_of(reply) for route, reply in walk(who).items() if "html" in reply["Content-Type"]
    }
    assert {pattern: inline for pattern, html in pages.items() if (inline := Markup(html).inline)} == {}


def test_no_cache_may_share_what_a_login_shows(stage, walk):
    for route, reply in walk("reader").items():
        if leaks(stage, route.url(stage), reply):
            assert "private" in reply["Cache-Control"], route
