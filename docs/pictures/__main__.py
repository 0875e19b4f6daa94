"""Takes the README's pictures: it serves a new sample, waits for its runs, and visits it in Chromium."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

FOLDER = Path(__file__).parent
WIDTH, MARGIN = 1200, 13
PATIENCE_MS = 20 * 60_000


@contextmanager
def served_sample() -> Iterator[str]:
    """The address that `make run` prints, for a home that goes when the server does."""
    command = [sys.executable, "-m", "opwatch", "serve", "--sample", "--port", "0"]
    env = {key: value for key, value in os.environ.items() if not key.startswith("OPWATCH_")}
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(
            command, env=env | {"OPWATCH_HOME": home}, stdout=subprocess.PIPE, text=True
        ) as server,
    ):
        try:
            assert server.stdout
            yield (server.stdout.readline() or sys.exit("The server did not start.")).split()[-1]
        finally:
            server.terminate()


def take(page: Page, name: str, first: str, last: str) -> None:
    """From the top of one element to the bottom of another, each named by a selector."""
    page.wait_for_load_state("networkidle")
    page.mouse.move(0, 0)
    edge = "(each, side) => each.getBoundingClientRect()[side] + scrollY"
    top = max(0, page.locator(first).first.evaluate(edge, "top") - MARGIN)
    height = page.locator(last).first.evaluate(edge, "bottom") + MARGIN - top
    path = FOLDER / f"{name}.png"
    page.screenshot(path=path, full_page=True, clip={"x": 0, "y": top, "width": WIDTH, "height": height})
    print(f"{path}: {path.stat().st_size // 1000} kB")


def take_all(page: Page, overview: str) -> None:
    page.goto(overview)  # it refreshes itself
    expect(page.locator("#splits")).to_contain_text("breaks", timeout=PATIENCE_MS)
    expect(page.locator("#queue dd")).to_have_text(["0", "0"], timeout=PATIENCE_MS)
    expect(page.locator('main [data-state="pending"]')).to_have_count(0, timeout=PATIENCE_MS)
    take(page, "overview", "body", "#splits")

    page.locator("#verdicts .title").first.click()
    take(page, "comment", "#pull-request", "#pull-request")

    page.goto(overview)
    page.locator("#splits .title").first.click()
    take(page, "split", "#page", ".overview")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", help="the overview of a sample that is being served already")
    url = parser.parse_args().url
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        sys.exit("No Chromium is on PATH.")
    with nullcontext(url) if url else served_sample() as overview, sync_playwright() as playwright:
        # Grey edges on letters, in place of coloured ones, make the files smaller.
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-lcd-text"])
        take_all(browser.new_page(viewport={"width": WIDTH, "height": 800}, color_scheme="light"), overview)


if __name__ == "__main__":
    main()
