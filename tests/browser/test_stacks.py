"""A reviewer's way through a huge pull request, in a real browser."""

import pytest
from playwright.sync_api import expect

from dashboard.models import Repository
from tests.bot.conftest import github, key_file, scene  # noqa: F401
from tests.bot.test_publishing_stacks import MAY_PUSH, chain_of
from tests.dashboard.splits.stacked import SUM, ReadingRunner, files

pytestmark = pytest.mark.thorough


def edit(visitor, number, button, **fields):
    forms = visitor.page.locator(f"#edit-{number}")
    forms.locator("summary").click()
    for label, value in fields.items():
        forms.get_by_label(label.replace("_", " ")).fill(value)
    forms.get_by_role("button", name=button, exact=True).click()


def ticks(visitor):
    buttons = visitor.page.locator(".part .tick button")
    return [each.get_attribute("aria-pressed") == "true" for each in buttons.all()]


def test_a_stack_is_edited_ticked_pushed_to_and_published(scene, site, visit, settings):  # noqa: F811
    settings.OPWATCH_GITHUB_URL = scene.github.url
    with site.turn:
        scene.forge.permissions = MAY_PUSH
        Repository.objects.update(overrides="most_touched_ops = 0\n[split]\nfiles = 2")
        scene.runner = ReadingRunner(
            "reading", rule=lambda paths: {SUM: "wrong"} if "f5.txt" in paths else {}
        )
        pull = scene.open(files=files(4))
        scene.settle()
    visitor = visit()
    visitor.page.goto(f"{site.url}/r/project/changes/{pull.head}/")
    visitor.click("Review it in parts")
    visitor.sees("Every part is proven", "#proof")

    edit(visitor, 1, "Join", Join_with_part="2")
    visitor.sees("Joined parts 1 and 2.")
    edit(visitor, 1, "Rename", Title="Lay the groundwork")
    visitor.sees("Lay the groundwork", "#part-1")
    edit(visitor, 3, "Move the part", Move_to_place="2")
    visitor.sees("f4.txt", "#part-2")
    visitor.sees("being proven", "#part-2")
    with site.turn:
        scene.settle()
    visitor.sees("Every part is proven", "#proof")
    expect(visitor.page.locator("#part-2 .badge")).to_have_text("proven")

    visitor.click("Lay the groundwork", "#part-1")
    visitor.sees("Suggested reviewers", "#notes")
    for number in (1, 2, 3):
        visitor.sees(f"Part {number} of 3")
        visitor.click("Reviewed", role="button")
    visitor.sees("you have ticked 3 of 3")
    visitor.audit()

    with site.turn:
        scene.forge.push(pull, files(5) | {"f3.txt": "another line\n"})
        scene.settle()
    visitor.page.reload()
    visitor.click("See the parts of the latest")
    visitor.sees("The last push changed parts 3, 4.")
    visitor.sees("Lay the groundwork", "#part-1")
    assert ticks(visitor) == [True, True, False, False]
    visitor.sees("Part 4 of 4 breaks sum", "#culprits")
    visitor.audit()
    stack = visitor.page.url

    with site.turn:
        scene.link.update(publishes_stacks=True)
        scene.forge.comment(pull, "/opwatch split publish")
        scene.deliver()
    drafts = chain_of(scene.forge)
    assert (len(drafts), "Lay the groundwork" in drafts[0].title) == (4, True)
    assert (
        len({scene.forge.repo.git("rev-parse", f"{sha}^{{tree}}") for sha in (drafts[-1].head, pull.head)})
        == 1
    )
    visitor.page.reload()
    for number, draft in enumerate(drafts, 1):
        visitor.sees(f"Published as #{draft.number}", f"#part-{number}")

    visitor.page.goto(f"{site.url}/r/project/changes/{pull.head}/")
    visitor.sees("line 5", ".culprit .diff")
    visitor.audit()

    phone = visit(viewport={"width": 380, "height": 800}, color_scheme="dark")
    phone.page.goto(stack)
    phone.page.locator("#edit-1 summary").click()
    phone.audit()
    visitor.page.goto(f"{stack}4/")
    visitor.sees("Suggested reviewers", "#notes")
    visitor.audit()
