"""Each question that a maintainer has, from the front page, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.insights.scene import FLAKY, MEAN, TIMED, results
from tests.dashboard.world import SUM

pytestmark = pytest.mark.long


def is_trunk_healthy(visitor):
    visitor.click("Overview")
    visitor.sees("main is broken", "#health")
    visitor.sees("since #3 Speed up sum", "#health")
    visitor.sees("#77 Fuse mean", "#verdicts")
    visitor.sees("The mute of exp/*", "#attention")


def what_happened_lately(visitor):
    visitor.click("Grid")
    new, flaky = (visitor.page.locator(f'#grid [data-cell="{each}"]') for each in ("regressed", "flaky"))
    expect(new).to_have_count(1)
    expect(flaky).to_have_count(1)
    signs = visitor.page.locator(".legend [data-cell]").evaluate_all(
        "cells => cells.map(cell => getComputedStyle(cell, '::before').content)"
    )
    assert len(set(signs)) == len(signs) == 9


def can_i_merge_this(visitor):
    visitor.click("Open PRs")
    visitor.click("Fuse mean")
    visitor.sees("Do not merge it as it is", "#verdict")
    visitor.sees(MEAN, ".check")
    visitor.sees("its latest head", "#pull-request")
    visitor.sees("It changes shared code", "#coverage")
    visitor.page.get_by_text("Already failing before this change").click()
    visitor.sees(SUM, "[id^=already_failing-of]")


def why_did_this_case_fail(visitor):
    visitor.click("Overview")
    visitor.click(SUM)
    visitor.sees("Wrong since #3 Speed up sum", "#origin")
    visitor.sees("worst at 17 of 33", "#where")
    visitor.sees(f"opcheck repro {SUM}", "#repro")
    visitor.sees("the last line of the log", "#log")
    visitor.sees("wrong, 250× the bound", "#history .chart")


def did_this_op_get_slower(visitor):
    visitor.click("Ops")
    visitor.sees("+100%")
    visitor.click("sum")
    visitor.sees("cpu: pass, 0.8× the bound", "#errors")
    visitor.sees("cpu: 2 ms", "#speed")


def what_changed_between_releases(visitor):
    visitor.click("Compare")
    visitor.click("v1.0 → v1.1")
    visitor.sees(f"{SUM} cpu · worse since #3", "#cases")
    visitor.sees(TIMED, "#speed")
    visitor.sees("0.2 → 0.8", "#errors")
    visitor.sees("no cells to compare")


def what_is_flaky_or_muted(visitor):
    visitor.click("Flaky")
    visitor.sees(FLAKY, "#flaky")
    visitor.sees("%", "#flaky")
    visitor.sees("A driver fault", "#mutes")


QUESTIONS = [
    is_trunk_healthy,
    what_happened_lately,
    can_i_merge_this,
    why_did_this_case_fail,
    did_this_op_get_slower,
    what_changed_between_releases,
    what_is_flaky_or_muted,
]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_each_question_is_answered_and_a_rerun_is_followed(visit, world, scene, theme):
    visitor = visit(color_scheme=theme, viewport={"width": 1280, "height": 900})
    visitor.audit()
    for question in QUESTIONS:
        visitor.start()
        question(visitor)
        visitor.audit()

    visitor.page.goto(f"{visitor.site.url}/r/project/pull/77/")
    visitor.click("Rerun failed cases", role="button")
    visitor.sees("Results are on their way", "#verdict")
    visitor.sees("1st in line")
    visitor.audit()
    followed = visitor.page.url

    # Why is my run waiting?
    visitor.start()
    visitor.click("Runners", "header.top")
    visitor.sees("A test device")
    visitor.sees("1st in line, about to start", "#queue")
    visitor.audit()

    visitor.page.goto(followed)
    visitor.page.evaluate("window.neverReloaded = true")
    visitor.page.get_by_role("link", name="Commits").focus()
    world.runner.script[scene.proposed] = results({SUM: "wrong"})
    with visitor.site.turn:
        world.runner.work()
    visitor.sees("No case got worse", "#verdict")
    assert visitor.page.evaluate("[window.neverReloaded, document.activeElement.textContent]") == [
        True,
        "Commits",
    ]
    assert visitor.errors == []


def test_a_phone_and_a_keyboard_will_do(visit):
    visitor = visit(color_scheme="light", viewport={"width": 375, "height": 700})
    page = visitor.page
    for question in QUESTIONS:
        visitor.start()
        question(visitor)
        assert page.evaluate("document.documentElement.scrollWidth") == 375, page.url
    visitor.audit()

    page.keyboard.press("/")
    page.keyboard.type("文档")
    page.keyboard.press("Enter")
    visitor.sees("#1 修复文档中的错误")
    page.wait_for_load_state()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    visitor.sees("No case got worse", "#verdict")

    page.goto(f"{visitor.site.url}/r/project/charts/?op=sum")
    page.locator("#speed .chart a", has_text="#2").focus()
    page.keyboard.press("Enter")
    visitor.sees("Reorder the LayerNorm reduction", "h1")

    page.goto(f"{visitor.site.url}/r/project/pull/77/")
    folded = page.locator("details[id]:not([open])").first.get_attribute("id")
    visitor.start()
    page.goto(f"{visitor.site.url}/r/project/pull/77/#{folded}")
    expect(page.locator(f"#{folded}")).to_have_attribute("open", "")

    page.get_by_role("link", name="History").press("Enter")
    page.get_by_role("navigation", name="History").get_by_role("link", name="Compare").press("Enter")
    visitor.sees("Compare two commits", "h1")

    page.get_by_role("button", name="Switch between light and dark").press("Enter")
    visitor.start()
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"
    assert visitor.errors == []
