"""A fresh server's real processes, a real browser, and the stand-in for GitHub."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests import toy
from tests.bot.app_site import Registry
from tests.bot.conftest import github, key_file  # noqa: F401
from tests.bot.routes import BOT
from tests.browser.conftest import PATIENCE_MS, Site, Visitor
from tests.opwatch.conftest import opwatch  # noqa: F401

pytestmark = [pytest.mark.thorough, pytest.mark.long]


@pytest.fixture
def page(chromium, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(PATIENCE_MS)
        yield page


def test_from_a_fresh_server_to_a_first_comment_on_a_private_repository(
    opwatch,  # noqa: F811
    github,  # noqa: F811
    repo,
    key_file,  # noqa: F811
    page,
):
    github.registry, github.private = Registry(key_file.read_text(), installed=False), True
    repo.commit("Start", {"toy.py": toy.source()})
    addresses = {"OPWATCH_GITHUB_URL": github.url, "OPWATCH_GITHUB_API_URL": github.url}
    printed = opwatch.start("serve", "--port", "0", OPWATCH_POLL_SECONDS="2", **addresses).stdout
    url, password = re.search(
        r"(http://[\d.:]+).*password (\w+)", printed.readline() + printed.readline(), re.S
    ).groups()
    admin = Visitor(page, Site(url))

    def press(name):
        admin.click(name, role="button")

    def reload_until(text):
        toy.wait_for(lambda: page.reload() and text in page.inner_text("main"), 300)

    page.goto(f"{url}/login/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(password)
    press("Log in")
    admin.click("Connect GitHub")
    page.get_by_label("The repository's address").fill(f"{github.url}/owner/project")
    press("Continue")
    admin.sees("will belong to the organisation owner")
    for button in ("Create the App on GitHub", "Create GitHub App", "Install", "Watch"):
        press(button)
    admin.sees("as soon as its history has been read", within="body")
    reload_until("Dry run")
    admin.audit()

    admin.click("set up")
    admin.click("Settings")
    page.get_by_label("Overrides").fill('ops = ["sum"]')
    page.get_by_label("Adapter").fill(toy.ADAPTER)
    page.get_by_role("button", name="Save", exact=True).click()
    admin.sees("was changed successfully", within="body")
    with github.lock:
        pull = github.forge.open({"toy.py": toy.source(toy.WRONG)})
    admin.start()
    admin.click("Connect GitHub")
    admin.click("Go live")
    reload_until("1 has a comment ready")
    assert github.writes == [("POST", path) for _, path in github.writes if "app-manifests" in path]
    press("Go live and comment on open pull requests now")
    admin.sees("owner/project is live")

    toy.wait_for(lambda: github.forge.check_runs, 300)
    [comment] = github.forge.said_by(BOT, pull)
    assert "**Opwatch: Regression**" in comment
    page.context.clear_cookies()
    assert page.goto(f"{url}/r/project/").status == 404
    home = [each for each in (opwatch.folder / "home").rglob("*") if each.is_file()]
    assert not any(token.encode() in each.read_bytes() for token in github.tokens for each in home)
