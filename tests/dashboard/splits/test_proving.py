from datetime import timedelta

import pytest
from django.utils import timezone

from dashboard.judging import requests
from dashboard.models import Attempt, Change
from dashboard.splits import tasks
from dashboard.splits.basic_cases import basic_cases
from dashboard.splits.models import Proof, Split
from runner.checkout import check_out, open_store
from tests.dashboard.splits.stacked import MEAN, SUM, files, layout, logged_in, merged, split_of, watched
from tests.dashboard.world import CASES, ScriptedRunner, report_of

PROVING = Attempt.objects.filter(reason__startswith="Proving")


@pytest.fixture
def world(repo):
    return watched(repo)


def standings(client, change):
    parts = client.get(f"/api/v1/changes/{change.pk}/split/parts").json()["items"]
    return [part["proof"]["state"] for part in parts]


def judge(world):
    """Up to the verdict, and no further."""
    while Attempt.objects.active().filter(run__checks__isnull=False).exists():
        world.runner.finish(world.runner.claim())


def test_each_step_is_proven_after_all_other_work_on_its_own_files(world, client, tmp_path):
    change = merged(world, 3)
    judge(world)
    assert standings(client, change) == ["pending", "pending", "proven"]
    later = world.merge()
    job = world.runner.claim()
    assert job.revision.commit == later
    world.runner.finish(job)

    job = world.runner.claim()
    assert (job.selection.ids, job.revision.merged) == ((MEAN, SUM), False)

    def ask(what, **more):
        return world.runner.post(f"leases/{job.lease}/{what}", {"tree": job.revision.tree, **more}).content

    store = open_store(tmp_path, job.revision.tree)
    assert check_out(store, ask("listing"), lambda blobs: ask("blobs", blobs=blobs), tmp_path / "step") == []
    assert {each.name: each.read_text() for each in (tmp_path / "step").iterdir()} == files(1) | {
        "version": "0"
    }
    assert world.repo.git("cat-file", "--batch-check", stdin=job.revision.tree.encode()).endswith("missing")

    world.runner.finish(job)
    world.runner.work()
    assert standings(client, change) == ["proven"] * 3
    assert "Every part is proven" in client.get(change.split.get_absolute_url()).text
    assert "3 are proven" in client.get(change.get_absolute_url()).text


@pytest.mark.thorough
def test_each_way_to_fall_short_is_told_apart_and_leaves_the_verdict_alone(world, client):
    by_step = {
        1: "Traceback\nImportError: no <b>helper</b>",
        2: {SUM: "error"},
        3: {"ending": "failed", "problem": "The build ended with status 2."},
        4: {"ending": "broken", "problem": "The runner has no interpreter."},
    }
    world.runner.rule = lambda paths: by_step.get(len(paths) - 1, {})
    change = merged(world, 5)
    Split.objects.update(edited_by="someone")  # so that it is not mended
    world.runner.work()
    assert standings(client, change) == ["fails", "fails", "fails", "unknown", "proven"]
    page = client.get(change.split.get_absolute_url()).text
    assert "does not import: ImportError: no &lt;b&gt;helper" in page
    assert "Basic cases get worse in sum." in page
    assert world.verdicts(change.head.sha) == ["unchanged"]


@pytest.mark.thorough
def test_a_case_that_fails_once_does_not_fail_a_step_and_the_changes_own_fault_is_not_proven(world, client):
    once = [{MEAN: "wrong"}]
    world.runner.rule = lambda paths: (
        {SUM: "wrong"}
        if "f2.txt" in paths
        else once.pop()
        if once and world.runner.jobs[-1].selection.ids == (MEAN, SUM)
        else {}
    )
    change = merged(world, 3)
    world.runner.work()
    assert (once, standings(client, change)) == ([], ["proven", "regresses", "regresses"])


@pytest.mark.thorough
def test_a_stack_whose_steps_fail_is_mended_and_its_regression_then_has_one_part(world, client):
    def rule(paths):
        if "f2.txt" in paths and "f3.txt" not in paths:
            return "ImportError: cannot import f3.txt"
        return {SUM: "wrong"} if "f2.txt" in paths else {}

    world.runner.rule = rule
    change = merged(world, 4)
    world.runner.work()
    assert layout(change) == [["f1.txt"], ["f3.txt"], ["f2.txt"], ["f4.txt"]]
    assert standings(client, change) == ["proven", "proven", "regresses", "regresses"]
    page = client.get(change.split.get_absolute_url()).text
    assert ("Part 3 of 4 breaks" in page, "Opwatch regrouped the parts" in page) == (True, True)


@pytest.mark.thorough
def test_a_build_waits_for_the_button_which_is_safe_to_press_twice(repo, client):
    world = watched(repo, 'build = "make"')
    change = merged(world, 3)
    world.runner.work()
    url = change.split.get_absolute_url()
    assert logged_in("reader").post(f"{url}steps/prove/").status_code == 403
    assert not PROVING.exists()

    maintainer = logged_in("maintainer", "rerun")
    for _ in range(2):
        maintainer.post(f"{url}steps/prove/")
    assert [each.asked_by for each in PROVING.all()] == ["maintainer"] * 2
    maintainer.post(f"{url}steps/cancel/")
    assert (PROVING.active().count(), standings(client, change)) == (0, ["not_run", "not_run", "proven"])
    maintainer.post(f"{url}steps/prove/")
    world.runner.work()
    assert standings(client, change) == ["proven"] * 3


@pytest.mark.thorough
def test_looking_starts_no_run_and_the_settings_bound_them(repo, client):
    world = watched(repo, split="most_steps = 2")
    change = merged(world, 5)
    world.runner.work()
    assert standings(client, change) == ["proven", "proven", "not_run", "not_run", "proven"]
    Split.objects.all().delete()
    for url in (
        change.get_absolute_url(),
        f"/r/project/splits/{change.pk}/",
        f"/api/v1/changes/{change.pk}/split",
    ):
        assert client.get(url).status_code == 200
    tasks.sweep()
    assert (split_of(change).state, PROVING.count(), Proof.objects.count()) == ("done", 2, 0)


def test_a_strangers_steps_run_only_once_it_may_and_only_in_a_sandbox(repo):
    world = watched(repo, sandboxed=True)
    change = merged(world, 2)
    change.checks.all().delete()
    Change.objects.filter(pk=change.pk).update(needs_sandbox=True, verdict="not_run")
    page = logged_in("maintainer", "rerun").post(
        f"{change.split.get_absolute_url()}steps/prove/", follow=True
    )
    assert "Run it first" in page.text

    change.refresh_from_db()
    requests.check_change(change)
    judge(world)
    assert ScriptedRunner("open").claim() is None
    assert [each.run.platform.split()[-1] for each in PROVING.active()] == ["sandboxed"]


@pytest.mark.parametrize("cause", ["deadline", "newer head"])
@pytest.mark.thorough
def test_a_proof_that_is_overdue_or_superseded_leaves_the_queue(world, cause):
    change = merged(world, 2)
    judge(world)
    assert PROVING.active().exists()
    if cause == "deadline":
        Proof.objects.update(deadline=timezone.now() - timedelta(seconds=1))
    else:
        change.placements.all().delete()
    tasks.sweep()
    assert (PROVING.active().count(), Proof.objects.get().state) == (0, "stopped")
    assert cause in Proof.objects.get().reason


def test_the_basic_cases_are_one_for_each_op_and_direction_that_works():
    more = (
        "gcd/forward/int32/basic",
        "gcd/forward/int64/basic",
        "sum/backward/float32/basic",
        "sum/forward/float32/wide",
    )
    report = report_of({MEAN: "unsupported"}, CASES[::-1] + more)
    assert basic_cases(report) == ["gcd/forward/int32/basic", "sum/backward/float32/basic", SUM]
