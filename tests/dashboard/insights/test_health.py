"""Who is blamed for what is broken now."""

import random
from datetime import timedelta

import time_machine
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from dashboard import tasks
from dashboard.insights.models import Reading
from dashboard.insights.queries import culprits
from dashboard.insights.queries.cases import case_story
from dashboard.insights.queries.grid import grid
from dashboard.insights.queries.health import health
from dashboard.insights.queries.listing import listing
from dashboard.insights.queries.mutes import Muting, mute_of, muted_among
from dashboard.insights.queries.points import find_point
from dashboard.judging import requests
from dashboard.models import Branch
from tests.dashboard.insights.scene import MEAN
from tests.dashboard.world import CASES, SUM, change_at

WRONG = {SUM: "wrong"}


def main():
    return Branch.objects.get(name="main")


def incidents():
    """Each as its first bad change, its last good one if nobody is blamed, and what broke."""
    return [
        (str(each.origin.first_bad), each.origin.last_good and str(each.origin.last_good), broke)
        for each in health(main()).incidents
        for broke in [[case.id for case in each.cases] + each.no_import]
    ]


def land(world, *scripts):
    shas = []
    for script in scripts:
        shas.append(world.merge(script))
        world.runner.work()
    return shas


def test_each_case_has_its_own_culprit_until_it_is_fixed(world):
    assert health(main()).state == "unknown"
    land(world, WRONG, WRONG | {MEAN: "imprecise"})
    assert incidents() == [("#2", None, [MEAN]), ("#1", None, [SUM])]
    land(world, {})
    assert (health(main()).state, incidents()) == ("healthy", [])
    [last] = land(world, "SyntaxError")
    assert incidents() == [("#4", None, ["cpu"])]

    requests.rerun_change(change_at(last), "admin")
    assert incidents() == [("#4", None, ["cpu"])]
    cells = {str(row.change): [(each.state, each.count) for each in row.cells] for row in grid(main()).rows}
    assert cells["#1"] == [("pass", 0), ("regressed", 1)]
    assert cells["#2"] == [("regressed", 1), ("failing", 1)]


def test_an_old_culprit_is_not_blamed_for_what_broke_again_unseen(world, admin_client):
    land(world, WRONG, {})
    world.configure('target = "sample"\ncatch_up = 0')
    unseen = world.merge_all([{}, WRONG, WRONG, WRONG])
    requests.check_change(change_at(unseen[-1]), asked_by="admin")
    world.runner.work()
    assert incidents() == [("#5", "#2", [SUM])]

    story = case_story(main(), SUM)
    assert story.can_bisect
    admin_client.post(f"/bisections/from/{story.check}/", {"case": SUM})
    world.runner.work()
    tasks.sweep()
    assert incidents() == [("#4", None, [SUM])]
    assert [(each.reason, str(each.culprit)) for each in case_story(main(), SUM).bisections] == [
        ("It fails since #4.", "#4")
    ]


def test_what_never_worked_or_is_muted_blames_nobody(world, admin_client):
    world.runner.script[world.repo.head] = WRONG
    land(world, WRONG | {MEAN: "wrong"})
    admin_client.post("/r/project/mutes/new/", {"pattern": "mean/*", "reason": "Known", "days": 3})
    found = health(main())
    assert (found.state, [case.id for case in found.inherited], found.variants[0].muted) == (
        "healthy",
        [SUM],
        1,
    )


def test_a_rewritten_branch_forgets_what_it_dropped(world):
    good, _ = land(world, {}, WRONG)
    world.repo.git("reset", "--hard", good)
    world.repo.commit("Another way (#9)", {"other": "way"})
    call_command("ingest", str(world.repo.path))
    world.runner.work()
    assert health(main()).state == "healthy"
    assert listing(main()).counts == {"unchanged": 2}


def test_a_batch_is_marked_in_the_grid_and_left_out_of_charts(world):
    shas = world.merge_all([{}] * 6)
    with time_machine.travel(timezone.now() + timedelta(minutes=31)):
        tasks.sweep()
        world.runner.work()
    rows = grid(main()).rows
    assert [row.verdict for row in rows[:6]] == ["unchanged"] * 6
    inferred = {row.change.sha for row in rows if row.inferred}
    assert inferred == set(shas)
    story = case_story(main(), SUM, point=find_point(world.repository, shas[2]))
    assert story.inferred
    plotted = [point.change.sha for point in story.errors[0].points]
    assert plotted == [change_at(shas[0]).base, shas[-1]]


def test_results_from_before_the_indexes_are_taken_in(world):
    land(world, {}, WRONG)
    before = health(main()), listing(main()), grid(main())
    MigrationExecutor(connection).migrate([("insights", None)])
    call_command("migrate", verbosity=0)
    assert Reading.objects.count() == 3
    assert (health(main()), listing(main()), grid(main())) == before


def test_the_culprits_are_the_same_however_many_cases_are_unwell(world, monkeypatch):
    land(world, {CASES[1]: "unsupported"} | WRONG | {MEAN: "imprecise"})
    expected = incidents()
    assert [sorted(broke) for *_, broke in expected] == [sorted(CASES)]
    for most in (0, 1):
        monkeypatch.setattr(culprits, "_MOST_NAMED", most)
        assert incidents() == expected


def test_many_mutes_at_once_cover_what_each_does_alone():
    draw = random.Random(0)
    for _ in range(200):
        patterns = ("".join(draw.choices("ab/*?[]!|(.", k=draw.randint(1, 4))) for _ in range(3))
        mutes = [Muting(0, each, draw.choice(["", "cpu", "cuda"]), "", "", None) for each in patterns]
        ids = ["".join(draw.choices("ab/|(.", k=draw.randint(1, 3))) for _ in range(20)]
        assert muted_among(mutes, ids, "cpu") == {id for id in ids if mute_of(mutes, id, "cpu")}
