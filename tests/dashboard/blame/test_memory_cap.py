"""Running out of memory under `memory_gb`."""

import pytest

from dashboard.models import Attempt
from tests import toy
from tests.dashboard.blame import real
from tests.dashboard.blame.seen import page
from tests.dashboard.world import CASES, SUM, done, report_of
from tests.runner import test_sandbox

CAPPED = 'target = "sample"\nmemory_gb = 1.5'
BLAMED, NOT_BLAMED = "its baseline stays under the same cap", "its baseline passes the cap of"
MEAN = CASES[2]


def raising(message, *ids):
    statuses = dict.fromkeys(ids, "error")
    return lambda job: done(report_of(statuses, job.selection.ids or CASES, job.selection.repeats, message))


def runs_out(*ids):
    return raising("MemoryError: std::bad_alloc", *ids)


def is_ended(_):
    return {"ending": "failed", "problem": "The run used more than 1536 MiB of memory."}


@pytest.mark.parametrize(
    ("base", "head", "verdict", "said"),
    [
        ({}, runs_out(SUM), "regression", {BLAMED}),
        ({}, "MemoryError", "regression", {BLAMED}),
        (runs_out(MEAN), runs_out(SUM), "inconclusive", {NOT_BLAMED}),
        (runs_out(MEAN), "MemoryError", "inconclusive", {NOT_BLAMED}),
        (is_ended, runs_out(SUM), "inconclusive", {NOT_BLAMED}),
        ("MemoryError", runs_out(SUM), "inconclusive", {NOT_BLAMED}),
        (runs_out(MEAN), {SUM: "wrong"}, "regression", set()),
        (runs_out(MEAN), raising("CUDA out of memory", SUM), "regression", set()),
    ],
)
def test_it_is_blamed_only_if_the_baseline_stays_under_the_cap(world, base, head, verdict, said):
    world.configure(CAPPED)
    _, sha = world.merge_all([base, head])
    world.runner.work()
    shown, words = page(sha)
    assert (shown, {each for each in (BLAMED, NOT_BLAMED) if each in words}) == (verdict, said)


@pytest.mark.parametrize("earlier", ["", "memory_gb = 8"])
def test_a_baseline_that_passed_under_another_cap_is_run_again(world, earlier):
    def needs_2_gib(job):
        return runs_out(*[SUM] * ((job.recipe.memory_limit or 2**40) < 2**31))(job)

    world.configure(f'target = "sample"\n{earlier}')
    world.merge(needs_2_gib)
    world.runner.work()
    world.configure(CAPPED)
    head = world.merge(needs_2_gib)
    world.runner.work()
    assert page(head)[0] == "unchanged"
    assert [job.recipe.memory_limit for job in world.runner.jobs[2:]] == [3 * 2**29] * 2


@pytest.mark.thorough
@pytest.mark.skipif(not test_sandbox.WORKS, reason="bubblewrap does not work here")
def test_in_a_real_sandbox(world, live_server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPWATCH_RUNNER_SANDBOX", "bubblewrap")
    real.use_the_toy(world, "memory_gb = 0.5")
    at_once, in_four_processes = (
        "np.ones(2**27)",
        "os.fork(); os.fork(); held = np.ones(2**25); time.sleep(99)",
    )
    _, greedy, heir, _, ended, after_it = (
        world.merge(files={"toy.py": toy.source(f"{statement}  # {number}")})
        for number, statement in enumerate(["pass", at_once, at_once, "pass", in_four_processes, at_once])
    )
    host = real.attach("sandboxed", live_server, tmp_path)
    real.ask(greedy, heir, ended, after_it)
    host.work()

    assert all(run.endswith("sandboxed") for run in Attempt.objects.values_list("run__platform", flat=True))
    for sha, verdict, words in [
        (greedy, "regression", f"under the cap of 0.5 GiB (memory_gb), and {BLAMED}"),
        (heir, "inconclusive", "No case gave values"),
        (ended, "inconclusive", "The run used more than 512 MiB of memory"),
        (after_it, "inconclusive", NOT_BLAMED),
    ]:
        assert (page(sha)[0], words in page(sha)[1]) == (verdict, True)
