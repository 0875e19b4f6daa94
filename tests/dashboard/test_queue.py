import subprocess
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from dashboard import tasks
from dashboard.coverage.models import Assessment
from dashboard.judging import requests
from dashboard.models import Attempt, Check, OpSummary, Run
from dashboard.queue import leases
from dashboard.queue.attempts import MOST_LOSSES
from dashboard.runner_api import api
from opcheck.suite import select
from runner.protocol import ROUTE
from tests.dashboard.world import SUM, ScriptedRunner, change_at, expire_leases

WHEEL = 'target = "sample"\nwheel = "/wheels/{sha}.whl"'


def test_no_two_runners_hold_one_run(world):
    world.merge()
    other = ScriptedRunner("other")
    first, second = world.runner.claim(), other.claim()
    assert first.revision != second.revision
    assert other.claim() is None


@pytest.mark.parametrize("swept", [False, True])
def test_a_report_under_an_expired_lease_is_refused(world, swept):
    head = world.merge()
    job = world.runner.claim()
    expire_leases()
    if swept:
        tasks.sweep()

    assert world.runner.finish(job).status_code == 409
    assert world.runner.post(f"leases/{job.lease}/renew").status_code == 409

    tasks.sweep()
    world.runner.work()
    assert world.verdicts(head) == ["unchanged"]
    assert [each.state for each in Attempt.objects.all()] == ["lost", "done", "done"]


def test_a_lease_is_of_no_use_to_another_runner(world):
    world.merge()
    assert ScriptedRunner("other").finish(world.runner.claim()).status_code == 409


def test_a_report_sent_twice_counts_once(world):
    world.merge()
    job = world.runner.claim()
    assert [world.runner.finish(job).status_code for _ in range(2)] == [204, 204]
    assert OpSummary.objects.count() == 2


def test_a_run_that_kills_every_runner_is_given_up(world):
    head = world.merge()
    while world.runner.claim():
        expire_leases()
        tasks.sweep()
    assert world.verdicts(head) == ["inconclusive"]
    assert Run.objects.get(commit__sha=head).attempts.count() == MOST_LOSSES


def test_an_unreadable_report_is_never_a_verdict(world):
    head = world.merge(lambda job: {"ending": "done", "report": "[" * 100_000})
    world.runner.work()
    assert world.verdicts(head) == ["inconclusive"]
    assert "Unreadable report" in Check.objects.get().reason


def test_confirmations_and_requests_go_before_routine_runs(world):
    broken = world.merge({SUM: "wrong"})
    world.merge({SUM: "wrong"})
    for _ in range(2):
        world.runner.finish(world.runner.claim())
    requests.run_full_tier(change_at(broken), "admin")
    world.runner.work()
    order = [(job.selection.tier, job.selection.repeats) for job in world.runner.jobs[2:]]
    assert order == [("quick", 6)] * 2 + [("full", 1)] * 2 + [("full", 6)] * 2 + [("quick", 1)]


def test_a_repository_with_its_own_interpreter_is_run_only_there(world):
    world.runner.environments = {"*": "one", "project": "special"}
    world.runner.hello()
    world.merge()
    assert ScriptedRunner("plain", environments={"*": "one"}).claim() is None
    assert world.runner.claim() is not None


def test_every_route_needs_a_live_token(world):
    world.merge()
    job = world.runner.claim()
    leases.revoke(world.runner.row, "Revoked.")
    paths = [path.format(lease=job.lease) for path in api.default_router.path_operations]

    assert len(paths) > 5
    for client in (world.runner.client, Client(), Client(headers={"Authorization": "Bearer "})):
        assert {client.post(f"/{ROUTE}{path}").status_code for path in paths} == {401}
    assert Attempt.objects.queue().count() == 2


def test_a_lease_opens_the_files_of_its_own_commit_only(world, tmp_path):
    world.merge(files={"later": "not yours"})
    job = world.runner.claim()
    later, own = (world.repo.git("rev-parse", name) for name in ("HEAD:later", "HEAD~1:version"))
    other_tree = {"tree": world.repo.git("rev-parse", "HEAD^{tree}")}

    assert world.runner.post(f"leases/{job.lease}/listing", other_tree).status_code == 403
    pack = world.runner.post(f"leases/{job.lease}/blobs", {"tree": job.revision.tree, "blobs": [later, own]})
    (tmp_path / "sent.pack").write_bytes(pack.content)
    subprocess.run(["git", "index-pack", "sent.pack"], cwd=tmp_path, check=True, capture_output=True)
    listed = world.repo.git("show-index", stdin=(tmp_path / "sent.idx").read_bytes())
    assert own in listed
    assert later not in listed


def not_yet(job):
    return {"ending": "not_yet", "problem": "There is no wheel yet."}


def test_a_missing_wheel_is_looked_for_again_as_the_same_attempt(world):
    world.configure(WHEEL)
    head = world.merge(not_yet)
    world.runner.work()
    assert world.verdicts(head) == ["pending"]

    world.runner.script[head] = {}
    Attempt.objects.update(not_before=timezone.now())
    world.runner.work()
    assert world.verdicts(head) == ["unchanged"]
    assert Attempt.objects.count() == 2


def test_a_wheel_that_never_comes_ends_at_the_deadline(world):
    world.configure(WHEEL)
    head = world.merge(not_yet)
    world.runner.work()
    Check.objects.update(deadline=timezone.now() - timedelta(seconds=1))
    Attempt.objects.update(not_before=timezone.now())
    world.runner.work()
    tasks.sweep()

    assert world.verdicts(head) == ["inconclusive"]
    assert "no wheel" in Check.objects.get().reason
    assert not Attempt.objects.active().exists()


def test_wheels_are_reused_by_their_digest_and_not_by_their_tree(world):
    world.configure(WHEEL)
    world.merge(files={"version": "0"})

    def announce(job, digest):
        return world.runner.post(f"leases/{job.lease}/wheel", {"digest": digest * 64}).content

    first, second = world.runner.claim(), world.runner.claim()
    assert not announce(first, "a")
    world.runner.finish(first)
    assert not announce(second, "b")
    assert announce(second, "a")


def test_the_ops_that_a_change_touches_run_first(world):
    head = world.merge()
    assessment, _ = Assessment.objects.get_or_create(change=change_at(head), defaults={"shared": False})
    assessment.ops.create(op="reduce_mean", checked_by=["mean"])
    world.runner.work()

    baseline, touching = (select(job.selection) for job in world.runner.jobs)
    assert (baseline[0].op.name != "mean", touching[0].op.name) == (True, "mean")
    assert {case.id for case in baseline} == {case.id for case in touching}
