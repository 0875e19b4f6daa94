"""From the address that `make run` prints, each feature is two clicks away, and has something to show."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.conftest import PATIENCE_MS, Site, Visitor
from tests.opwatch.conftest import opwatch  # noqa: F401

pytestmark = [pytest.mark.long, pytest.mark.thorough]

RUNS_MS = 20 * 60_000
"""It only keeps a broken test from hanging. benchmarks/first_look.py says how long all this takes."""

# A card of the overview, what it says once its runs are done, the links to click, and what they lead to.
WAYS = [
    ("#triage", r"\d\sfinding", ["finding"], "#findings", r"Where to look [1-9]"),
    ("#triage", r"To act on\s*[1-9]", ["Inbox"], "main table", r"\d\sfinding"),
    ("#triage", r"Follow-ups\s*[1-9]", ["Follow-ups"], "main .cases", r"#\d+"),
    ("#splits", r"breaks \w+", [r"^#\d+"], "#culprits", r"Part \d+ of \d+ breaks \w+"),
    ("#splits", r"(\d+) parts, \1 proven", ["in parts"], "main", r"Every part is proven"),
    ("#verdicts", r"Break an op\s*[1-9]", ["the bot's comment"], "#bot-comment", r"got worse"),
    ("#verdicts", r"Regression", ["Open PRs", r"^#\d+"], "#bot-comment", r"Opwatch"),
    ("#coverage", r"float32\s+[1-9]\d* of", ["The matrix"], "#totals", r"Works\s+[1-9]"),
    ("#verdicts", r"Compare v", ["Compare v"], "#cases", r"[1-9]\d* moved"),
]


def test_each_feature_is_two_clicks_away(opwatch, chromium):  # noqa: F811
    shutil.rmtree(opwatch.folder / "home")
    printed = opwatch.start("serve", "--sample", "--port", "0").stdout.readline().split()[-1]
    assert printed.endswith("/r/sample/overview/")

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        visitor = Visitor(page, Site(printed))
        page.on("pageerror", lambda error: visitor.errors.append(str(error)))
        for card, ready, (first, *second), within, shown in WAYS:
            visitor.start()
            expect(page.locator(card)).to_contain_text(re.compile(ready), timeout=RUNS_MS)
            visitor.click(re.compile(first), card)
            for name in second:
                visitor.click(re.compile(name))
            expect(page.locator(within).first).to_contain_text(re.compile(shown))
            visitor.sees("This is a sample")

        visitor.start()
        for theme, width in (("light", 1280), ("dark", 360)):
            page.emulate_media(color_scheme=theme)
            page.set_viewport_size({"width": width, "height": 800})
            visitor.audit()
