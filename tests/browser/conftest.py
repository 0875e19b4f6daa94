import shutil
import threading
from dataclasses import dataclass, field
from typing import Any

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.servers.basehttp import ThreadedWSGIServer
from django.core.wsgi import get_wsgi_application
from django.db import connections
from django.test.testcases import QuietWSGIRequestHandler
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.conftest import _server, world  # noqa: F401
from tests.dashboard.insights.scene import stage

PATIENCE_MS = 60_000
"""It only keeps a broken test from hanging."""


@dataclass
class Site:
    """`turn` is held for each request. A test takes it to write: SQLite in memory waits for no lock."""

    url: str = ""
    turn: Any = field(default_factory=threading.Lock)


@dataclass
class Visitor:
    page: Any
    site: Site
    errors: list = field(default_factory=list)

    def start(self):
        self.page.goto(self.site.url)

    def click(self, name, within="main", role="link"):
        self.page.locator(within).get_by_role(role, name=name).first.click()

    def sees(self, text, within="main"):
        expect(self.page.locator(within).first).to_contain_text(text)

    def audit(self):
        """Fails on an error in the console, a serious axe finding, or a page wider than the screen."""
        self.page.wait_for_load_state()
        found = Axe().run(self.page, options={"resultTypes": ["violations"]}).response["violations"]
        serious = [
            (each["id"], [node["html"][:200] for node in each["nodes"][:3]])
            for each in found
            if each["impact"] in ("serious", "critical")
        ]
        assert (self.page.url, serious, self.errors) == (self.page.url, [], [])
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture
def chromium():
    if path := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None):
        return path
    return pytest.skip("no Chromium is on PATH")


@pytest.fixture
def scene(chromium, world):  # noqa: F811
    return stage(world)


@pytest.fixture
def site(settings):
    settings.ALLOWED_HOSTS = ["127.0.0.1", "testserver"]
    site, application = Site(), get_wsgi_application()

    def in_turn(environ, start_response):
        with site.turn:
            return application(environ, start_response)

    with ThreadedWSGIServer(("127.0.0.1", 0), QuietWSGIRequestHandler) as server:
        server.set_app(in_turn)
        site.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield site
        server.shutdown()
        site.turn.acquire()  # the last request has ended, and no other starts while the tables are emptied


@pytest.fixture
def visit(chromium, scene, site, admin_client, monkeypatch):
    """Opens a browser in which the admin is logged in."""
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def open_page(**options):
            context = browser.new_context(**options)
            context.set_default_timeout(PATIENCE_MS)
            session = admin_client.cookies["sessionid"].value
            context.add_cookies([{"name": "sessionid", "value": session, "url": site.url}])
            visitor = Visitor(context.new_page(), site)
            visitor.page.on("pageerror", lambda error: visitor.errors.append(str(error)))
            visitor.page.on("console", lambda said: said.type == "error" and visitor.errors.append(said.text))
            visitor.start()
            return visitor

        yield open_page
        browser.close()
        connections.close_all()
