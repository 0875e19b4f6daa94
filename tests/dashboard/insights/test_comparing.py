"""Compare holds two commits' own results against each other, or says why it cannot."""

import re

import pytest

from tests.dashboard.insights.nights import API, ROOT, begin, land, suite, tag, words
from tests.dashboard.insights.scene import FLAKY, MEAN
from tests.dashboard.world import SUM

PAGE = f"{ROOT}/compare/"


def compared(client, base, head):
    return client.get(f"{API}/compare", {"base": base, "head": head}).json()


def moves(client, base, head):
    return {case["id"]: case["move"] for case in compared(client, base, head)["cases"]}


def causes(client, base, head):
    found = compared(client, base, head)
    assert found["sides"] == found["cases"] == []
    assert "No case changed" not in words(client, PAGE, base=base, head=head)
    return [each["cause"] for each in found["obstacles"]]


def test_tags_that_were_never_run_are_offered_a_run(admin_client, client, world):
    begin(world)
    world.configure('target = "sample"\ncatch_up = 0')
    first, second = land(world, {}, {SUM: "wrong"})
    tag(world, v1=first, v2=second)
    assert causes(client, "v1", "v2") == ["not_run", "not_run"]
    page = words(client, PAGE, base="v1", head="v2")
    assert "Their cases cannot be compared On cpu: #1 has never been run. To run it, log in" in page

    forms = re.findall(
        r'action="(/changes/[^"]+)"', admin_client.get(PAGE, {"base": "v1", "head": "v2"}).text
    )
    for action in forms:
        admin_client.post(action)
    assert causes(client, "v1", "v2") == ["pending", "pending"]
    world.runner.work()
    assert moves(client, "v1", "v2") == {SUM: "regressed"}


@pytest.mark.thorough
def test_a_side_without_cases_says_why(admin_client, client, world):
    begin(world)
    failed_build = {"ending": "failed", "problem": "The build failed."}
    skipped = dict.fromkeys((SUM, FLAKY, MEAN), "skipped")
    first, idle, second, unloadable, failed = land(
        world, {}, skipped, {}, "SyntaxError", lambda job: failed_build
    )
    tag(world, v1=first, v2=unloadable)
    assert causes(client, "v1", "v2") == causes(client, "v2", "v1") == ["no_import"]
    assert "#4 does not import. Run it again" in words(admin_client, PAGE, base="v1", head="v2")
    assert f"base={first}&amp;head={second}" in client.get(PAGE, {"base": "v1", "head": "v2"}).text
    assert "#5 gave no results. The build failed." in words(client, PAGE, base="v1", head=failed)

    assert causes(client, "v1", idle) == ["nothing_shared"]
    world.repo.git("checkout", "--detach", first)
    world.repo.commit("A release", {"release": "1"})
    world.repo.git("tag", "v1.1")
    assert causes(client, "v1", "v1.1") == ["same_fork"]


def test_every_change_of_status_is_listed_and_flaky_ones_are_marked(client, world):
    def failing_once(job):
        return suite({SUM: "error"} | ({} if job.selection.ids else {FLAKY: "wrong"}))(job)

    begin(world, {SUM: "wrong"})
    first = world.repo.head
    flaked, calm, broken = land(world, failing_once, {SUM: "error"}, {SUM: "error", FLAKY: "wrong"})
    found = moves(client, first, flaked)
    assert (found.keys(), found[FLAKY]) == ({SUM, FLAKY}, "flaky")
    page = words(client, PAGE, base=first, head=flaked)
    assert f"{FLAKY} flaky cpu pass → wrong" in page
    assert "cpu wrong → error" in page

    assert moves(client, flaked, calm) == {FLAKY: "flaky"}
    assert moves(client, calm, broken) == {FLAKY: "regressed"}


def test_a_name_with_several_meanings_shows_them(client, world):
    world.configure('target = "sample"\ncatch_up = 0')
    first, second = land(world, {}, {})
    tag(world, **{"2": first})
    page = client.get(PAGE, {"base": "2", "head": second}).text
    assert "That name is ambiguous. It is read as <code>#2</code>" in page
    assert f"?base=refs%2Ftags%2F2&amp;head={second}" in page
    assert compared(client, "refs/tags/2", second)["base"]["sha"] == first

    for name, taken in {"main": "refs/heads/main", second[:8]: second}.items():
        world.repo.git("tag", name, first)
        [found] = compared(client, first, name)["ambiguities"]
        assert (found["taken"]["name"], found["others"][0]["name"]) == (taken, f"refs/tags/{name}")
        assert compared(client, "#2", taken)["ambiguities"] == []
