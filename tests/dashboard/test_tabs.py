"""Four tabs, under which every page of a repository stands."""

import re

from tests.dashboard.world import SUM, change_at


def links(page, row):
    markup = re.search(f'<nav class="{row}".*?</nav>', page, re.S)[0]
    return re.findall(r'<a href="([^"]*)"( aria-current="\w+")?>(.*?)</a>', markup)


def place(client, address):
    page = client.get(address, follow=True).text
    return [label for row in ("sections", "subsections") for _, current, label in links(page, row) if current]


def test_each_of_the_eleven_pages_is_under_one_tab_and_says_so(client, world):
    tabs = links(client.get("/r/project/overview/").text, "sections")
    assert [label for _, _, label in tabs] == ["Results", "Pull requests", "Ops and coverage", "History"]
    found = []
    for first, _, tab in tabs:
        for address, _, label in links(client.get(first).text, "subsections"):
            assert place(client, address) == [tab, label]
            found.append(address)
    assert len(found) == len(set(found)) == 11
    assert all(f'href="{address}"' in client.get("/").text for address in found)


def test_a_changes_pages_stand_under_the_list_that_has_it(client, world):
    proposed = world.propose(20, world.repo.head, {SUM: "wrong"})
    landed = change_at(world.merge({SUM: "wrong"}))
    world.runner.work()
    for change, expected in ((proposed, ["Pull requests", "Open PRs"]), (landed, ["History", "Changes"])):
        check = change.checks.get()
        for address in (
            change.get_absolute_url(),
            check.head.run.get_absolute_url(),
            f"/checks/{check.pk}/regressed/",
        ):
            assert place(client, address) == expected, address
