from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dashboard import tasks
from dashboard.judging import requests
from dashboard.models import Attempt, Branch, Check, Repository
from opcheck.core.errors import BadInput
from tests.dashboard.world import CASES, SUM, change_at

pytestmark = pytest.mark.long

BROKEN = "SyntaxError: invalid syntax"
WRONG = {SUM: "wrong"}


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel(datetime(2031, 3, 3, 9, tzinfo=UTC)) as traveller:
        yield traveller


@pytest.fixture
def world(world):
    """No change here touches an op, and finding that out is a sixth of the work."""
    world.configure('target = "sample"\nmost_touched_ops = 0')
    return world


@pytest.fixture
def wait(world, clock):
    def wait(**how_long):
        clock.shift(timedelta(**how_long))
        world.runner.hello()
        tasks.sweep()

    return wait


def commits_run(world):
    return [job.revision.commit for job in world.runner.jobs if not job.selection.ids]


def check_at(sha, tier="quick"):
    return change_at(sha).checks.get(tier=tier)


def test_runners_that_keep_up_run_every_change(world, wait):
    shas = world.merge_all([{}] * 4)
    wait(minutes=29)
    world.runner.work()
    assert commits_run(world)[1:] == shas
    assert not Check.objects.filter(inferred_from__gt=0).exists()


def test_a_quiet_batch_takes_two_runs_and_says_that_it_was_inferred(world, wait):
    start = world.repo.head
    world.runner.script[start] = WRONG
    shas = world.merge_all([WRONG] * 6)
    wait(minutes=31)
    world.runner.work()

    assert commits_run(world) == [start, shas[-1]]
    assert world.verdicts(*shas) == ["unchanged"] * 6
    assert check_at(shas[2]).reason == "Inferred from a batch of 6 changes in which no case moved."
    assert check_at(shas[2]).counts == {"already_failing": 1}


def test_a_batch_is_bisected_to_the_change_that_moved_a_case(world, wait):
    shas = world.merge_all([{}] * 10 + [WRONG] * 6)
    wait(minutes=31)
    world.runner.work()

    assert world.verdicts(*shas) == ["unchanged"] * 10 + ["regression"] + ["unchanged"] * 5
    assert len(commits_run(world)) == 2 + 4
    assert check_at(shas[10]).inferred_from == 0
    assert check_at(shas[10]).moves.get().note == "Failed 7 of 7 times here, and 0 of 7 at the baseline."


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["", "", "", *CASES]), min_size=2, max_size=6))
def test_batches_blame_the_same_changes_as_single_runs(world, wait, breaks):
    """For faults that stay. One that is made and mended inside a batch is not seen."""
    world.merge()
    world.runner.work()
    scripts = [{case: "wrong" for case in breaks[: at + 1] if case} for at in range(len(breaks))]
    shas = world.merge_all(scripts)
    wait(minutes=31)
    world.runner.work()
    moved = [after != before for before, after in zip([{}, *scripts], scripts, strict=False)]
    assert world.verdicts(*shas) == ["regression" if each else "unchanged" for each in moved]


@pytest.mark.parametrize("status", ["imprecise", "unsupported"])
def test_a_move_for_the_better_is_traced_too(world, wait, status):
    world.runner.script[world.repo.head] = {SUM: status}
    shas = world.merge_all([{SUM: status}, {}, {}, {}])
    wait(minutes=31)
    world.runner.work()
    assert [bool(check_at(sha).counts) for sha in shas] == [False, True, False, False]


def test_a_batch_whose_end_cannot_run_is_bisected(world, wait):
    shas = world.merge_all([{}, {}, {}, BROKEN])
    wait(minutes=31)
    world.runner.work()
    assert world.verdicts(*shas) == ["unchanged"] * 3 + ["regression"]


def test_a_batch_grows_until_it_is_full_or_begun(world, wait):
    world.configure('target = "sample"\nbatch_size = 4')
    shas = world.merge_all([{}] * 2)
    wait(minutes=31)
    shas += world.merge_all([{}] * 4)
    wait(minutes=1)
    assert [len(check_at(sha).batch) - 1 for sha in shas] == [4, 4, 4, 4, 2, 2]

    jobs = list(iter(world.runner.claim, None))
    late = world.merge()
    wait(minutes=31)
    assert [job.revision.commit for job in jobs[1:]] == [shas[3], shas[5]]
    assert (len(check_at(shas[5]).batch), check_at(late).batch) == (3, [])


def test_a_batch_size_of_one_turns_batches_off(world, wait):
    world.configure('target = "sample"\nbatch_size = 1')
    shas = world.merge_all([{}] * 3)
    wait(hours=2)
    world.runner.work()
    assert commits_run(world)[1:] == shas


def test_changes_that_wait_for_their_wheels_are_not_batched(world, wait):
    shas = world.merge_all([{}] * 3)
    world.runner.script |= dict.fromkeys(shas, lambda job: {"ending": "not_yet", "problem": "No wheel yet."})
    world.runner.work()
    wait(hours=2)
    assert not Check.objects.exclude(batch=[]).exists()


def test_a_rerun_replaces_an_inference_and_corrects_its_neighbours(world, wait):
    shas = world.merge_all([{}, WRONG, WRONG, WRONG, {}, {}])
    wait(minutes=31)
    world.runner.work()
    assert world.verdicts(*shas) == ["unchanged"] * 6

    requests.rerun_change(change_at(shas[2]), "admin")
    world.runner.work()

    assert world.verdicts(*shas) == [
        "unchanged",
        "regression",
        "unchanged",
        "unchanged",
        "fixed",
        "unchanged",
    ]
    assert (check_at(shas[2]).inferred_from, check_at(shas[2]).reason) == (0, "")


@pytest.mark.parametrize("ending", ["cancelled", "broken"])
def test_anothers_run_that_told_nothing_leaves_a_batch_alone(world, wait, ending):
    shas = world.merge_all([{}] * 6)
    wait(minutes=31)
    world.runner.work()

    proposed = world.propose(70, base=shas[2])
    world.runner.script[shas[2]] = lambda job: {"ending": "broken", "problem": "The disk is full."}
    if ending == "cancelled":
        requests.cancel_change(proposed, "a newer push")
    else:
        world.runner.finish(world.runner.claim())

    assert world.verdicts(*shas) == ["unchanged"] * 6


def test_a_run_cancelled_for_a_pull_request_is_made_when_a_batch_needs_it(world, wait):
    shas = world.merge_all([{}, WRONG, WRONG, WRONG])
    wait(minutes=31)
    requests.cancel_change(world.propose(70, base=shas[1]), "a newer push")
    world.runner.work()
    assert world.verdicts(*shas) == ["unchanged", "regression", "unchanged", "unchanged"]


@pytest.mark.parametrize("ending", ["cancelled", "broken"])
def test_a_halving_that_gives_no_result_costs_only_its_own_changes(world, wait, ending):
    shas = world.merge_all([{}] * 3 + [WRONG])
    wait(minutes=31)
    for _ in range(2):
        world.runner.finish(world.runner.claim())

    world.runner.script[shas[1]] = lambda job: {"ending": "broken", "problem": "The disk is full."}
    if ending == "cancelled":
        requests.cancel(Attempt.objects.queue().get().run, "admin")
    world.runner.work()

    after = "inconclusive" if ending == "cancelled" else "unchanged"
    assert world.verdicts(*shas) == ["unchanged", "inconclusive", after, "regression"]


def test_a_repository_whose_settings_are_broken_holds_up_no_other(world, wait):
    broken = Repository.objects.create(name="broken", source="/nowhere", preset="sample")
    Branch.objects.create(repository=broken, name="main")
    shas = world.merge_all([{}] * 2)
    setup = broken.setups.create(backend="cpu", settings={"backend": "cpu"})
    Check.objects.filter(change__head__sha=shas[0]).update(setup=setup)
    Repository.objects.filter(name="broken").update(overrides="no_such_key = 1")

    with pytest.raises(BadInput):
        wait(days=2)
    with pytest.raises(BadInput):
        tasks.nightly()

    assert check_at(shas[1]).verdict == "inconclusive"
    assert check_at(shas[1], "full").verdict == "pending"


def test_each_halving_has_a_deadline_of_its_own(world, wait):
    shas = world.merge_all([{}] * 2 + [WRONG] * 6)
    wait(minutes=31)
    while job := world.runner.claim():
        world.runner.finish(job)
        wait(hours=5)
    assert world.verdicts(*shas) == ["unchanged"] * 2 + ["regression"] + ["unchanged"] * 5


def test_trunk_yields_to_pull_requests_for_a_while_only(world, wait):
    trunk = world.merge()
    proposed = world.propose(7, base=world.repo.git("rev-parse", "HEAD~"))
    order = Attempt.objects.queue().values_list("run__commit__sha", flat=True)
    assert list(order.all()) == [proposed.base, proposed.head.sha, trunk]
    wait(hours=7)
    assert list(order.all()).index(trunk) < list(order.all()).index(proposed.head.sha)


def night(world, wait):
    wait(days=1)
    tasks.nightly()
    tasks.nightly()
    for _ in range(2):
        tasks.sweep()
        world.runner.work()


def full_runs(world):
    return [
        job.revision.commit
        for job in world.runner.jobs
        if job.selection.tier == "full" and not job.selection.ids
    ]


def test_the_full_tier_runs_once_a_night_if_the_branch_has_moved(world, wait):
    night(world, wait)
    first = world.merge_all([{}] * 2)
    world.runner.work()
    tasks.nightly()
    assert not Check.objects.filter(tier="full").exists()

    night(world, wait)
    second = world.merge_all([{}] * 5)
    world.runner.work()
    night(world, wait)
    night(world, wait)

    assert full_runs(world) == [*first, second[-1]]
    assert [check.inferred_from for check in Check.objects.filter(tier="full")] == [0, 5]


def test_a_fault_that_only_the_full_tier_sees_is_traced_to_its_change(world, wait):
    world.merge()
    world.runner.work()
    night(world, wait)
    shas = world.merge_all([{}] * 6)
    world.runner.work()
    world.runner.script |= dict.fromkeys(shas[1:], WRONG)

    night(world, wait)

    assert world.verdicts(*shas) == ["unchanged", "regression"] + ["unchanged"] * 4
    assert check_at(shas[1], "full").moves.get().case_id == SUM


def test_a_full_run_inside_a_nights_batch_corrects_its_verdicts(world, wait):
    world.merge()
    world.runner.work()
    night(world, wait)
    shas = world.merge_all([{}] * 4)
    world.runner.work()
    world.runner.script |= dict.fromkeys(shas[:3], WRONG)
    night(world, wait)
    assert world.verdicts(*shas) == ["unchanged"] * 4

    requests.run_full_tier(change_at(shas[1]), "admin")
    for _ in range(2):
        world.runner.work()
        tasks.sweep()

    assert world.verdicts(*shas) == ["regression", "unchanged", "unchanged", "fixed"]


def test_a_night_that_runs_at_neither_end_is_not_halved(world, wait):
    first = world.merge()
    world.runner.work()
    too_slow = {"ending": "failed", "problem": "The run took more than 3600 s."}
    world.runner.script[first] = lambda job: too_slow
    night(world, wait)
    shas = world.merge_all([{}] * 3)
    world.runner.work()
    world.runner.script |= dict.fromkeys(shas, lambda job: too_slow)

    night(world, wait)

    assert world.verdicts(*shas) == ["unchanged", "unchanged", "inconclusive"]
    assert too_slow["problem"] in check_at(shas[-1], "full").reason
    assert set(shas).intersection(full_runs(world)) == {shas[-1]}


def test_the_nightly_run_can_be_turned_off(world, wait):
    world.configure('target = "sample"\nnightly_hour = -1')
    world.merge()
    world.runner.work()
    night(world, wait)
    assert full_runs(world) == []
