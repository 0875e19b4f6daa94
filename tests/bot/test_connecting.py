"""From a server with no App to a linked repository, through GitHub's manifest flow."""

import io
import json
import stat
from zipfile import ZipFile

import httpx
import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission
from django.urls import reverse

from bot import manifest
from bot.connecting import names
from bot.github import credentials, transport
from bot.models import Link
from dashboard.models import Repository
from opwatch.operation.backups.taking import back_up
from tests.bot.app_site import Registry
from tests.bot.forge import MAINTAINER
from tests.bot.stand_in import signed

CONNECT = "/admin/bot/link/connect/"


@pytest.fixture
def fresh(github, settings, key_file):
    settings.OPWATCH_GITHUB_URL = settings.OPWATCH_GITHUB_API_URL = github.url
    settings.OPWATCH_PUBLIC_URL = "https://opwatch.example.com"
    github.registry, github.private = Registry(key_file.read_text(), installed=False), True


def on_github(url, **form):
    return httpx.post(url, data=form, trust_env=False, verify=False)  # it is plain HTTP, and CAs load slowly


def create_app(client, owner):
    """The address that GitHub sends the browser back to."""
    page = client.post(CONNECT, {"owner": owner}).context
    assert on_github(page["action"], manifest=page["manifest"]).status_code == 200
    return on_github(page["action"]).headers["Location"]


def test_an_admin_connects_an_organisations_private_repository(fresh, github, repo, admin_client, client):
    repo.commit("Start")
    install = admin_client.get(create_app(admin_client, f"{github.url}/owner/project/pulls")).url
    assert "installed on no repository" in admin_client.get(CONNECT).text
    assert "owner/project" in admin_client.get(on_github(install).headers["Location"]).text
    for _ in range(2):
        page = admin_client.post(reverse("admin:bot_link_watch"), {"id": github.forge.id}, follow=True).text

    link = Link.objects.get()
    assert (link.github_id, link.live, link.repository.branches.get().tip) == (
        github.forge.id,
        False,
        repo.head,
    )
    assert "Nothing runs until" in page
    assert "project" not in client.get("/").text
    secret = github.registry.webhook_secret
    for signer, status in ((secret, 202), ("another", 403)):
        body, headers = signed("ping", {}, secret=signer)
        assert client.post("/github/webhook", body, "application/json", headers=headers).status_code == status

    back_up(backup := io.BytesIO(), with_mirrors=False)
    shown = page.encode() + b"".join(map(ZipFile(backup).read, ZipFile(backup).namelist()))
    for each in (secret, github.registry.pem.splitlines()[1], *github.tokens):
        assert each.encode() not in shown
    assert stat.S_IMODE(credentials.app_file().stat().st_mode) == 0o600
    assert LogEntry.objects.filter(change_message__startswith="Connected the GitHub App").count() == 1


def test_the_app_is_made_under_the_owner_that_was_named(fresh, github, admin_client, settings):
    settings.OPWATCH_PUBLIC_URL = "http://127.0.0.1:8000"
    admin_client.get(create_app(admin_client, MAINTAINER))
    assert (github.registry.owner, transport.is_app(), credentials.webhook_secrets()) == (
        MAINTAINER,
        True,
        [],
    )
    for typed, complaint in (("nobody", "no organisation or user nobody"), ("飞桨", "Give an organisation")):
        assert complaint in admin_client.post(CONNECT, {"owner": typed}).text


def test_an_app_is_taken_only_once_and_only_from_the_browser_that_asked(fresh, admin_client):
    back = create_app(admin_client, "owner")
    for url in (f"{back}x", back.partition("&state")[0], back.replace("code=", "code=x")):
        assert (admin_client.get(url).url, transport.is_app()) == (CONNECT, False)
    assert admin_client.get(back).url.endswith("/installations/new")
    assert admin_client.get(back).url == CONNECT


def test_only_a_superuser_connects(fresh, client, django_user_model):
    staff = django_user_model.objects.create_user("staff", is_staff=True)
    staff.user_permissions.set(Permission.objects.filter(content_type__model="link"))
    client.force_login(staff)
    for page in ("connect", "created", "watch"):
        assert client.post(reverse(f"admin:bot_link_{page}")).status_code == 403


def test_the_variables_win_over_a_connected_app_and_a_damaged_one_is_named(app, settings, admin_client):
    credentials.connect(credentials.App(id="2", key="unused"))
    assert credentials.app().id == "1"
    settings.OPWATCH_GITHUB_APP_ID = ""
    credentials.app_file().write_text(json.dumps({"key": "a secret"}))
    page = admin_client.get(CONNECT).text
    assert ("the file is damaged" in page, "Replace the App" in page, "a secret" in page) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("github_url", "site", "hooked"),
    [
        ("https://github.com", "https://opwatch.example.com", True),
        ("https://github.com", "http://localhost:8000", False),
        ("https://github.com", "http://10.0.0.5", False),
        ("https://git.example.com", "http://10.0.0.5", True),
    ],
)
def test_a_webhook_is_asked_for_only_where_github_can_send_it(settings, github_url, site, hooked):
    settings.OPWATCH_GITHUB_URL, settings.OPWATCH_PUBLIC_URL = github_url, site
    wanted = manifest.for_new_app("o" * 39, site, site)
    assert ("hook_attributes" in wanted, "default_events" in wanted, len(wanted["name"])) == (
        hooked,
        hooked,
        34,
    )


def test_a_name_is_read_from_whatever_is_pasted(settings):
    settings.OPWATCH_GITHUB_URL = "https://github.com"
    sites = (
        "https://github.com/",
        "http://www.GitHub.com/",
        "github.com/",
        "git@github.com:",
        "ssh://git@github.com:22/",
    )
    for site in sites:
        for rest in ("", "/", ".git", "/pull/12/files#diff", "?tab=readme", "/tree/release/2.6\r\n"):
            assert names.full_name(f" {site}Own-er/na.me{rest}") == "Own-er/na.me"
    assert names.owner_and_name("https://github.com/orgs/owner/repositories") == ("owner", "")
    for other in (
        "https://github.com.example.com/a/b",
        "https://example.com/a/b",
        "a/b/c",
        "a/..",
        "github.com/a",
    ):
        assert names.full_name(other) == ""


def test_a_link_takes_a_pasted_address_and_learns_that_it_is_private(app, github, admin_client):
    github.private = True
    repository = Repository.objects.create(name="project", source="git@example.com:mirror.git")
    form = {"repository": repository.pk, "full_name": f"{github.url}/owner/project/pulls", "language": "en"}
    admin_client.post(reverse("admin:bot_link_add"), form)
    stored = Link.objects.values_list("full_name", "repository__private", "inconclusive")
    assert list(stored) == [("owner/project", True, "blocks")]
