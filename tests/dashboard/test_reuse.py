"""Results are reused by op. The runner here is scripted, and asks what the server has as a real one does."""

import random
from dataclasses import dataclass, field, replace

import pytest

from dashboard import tasks
from dashboard.insights.models import Reading
from dashboard.judging.requests import check_change, rerun_change
from dashboard.models import Repository, Runner
from opcheck.core import report_json
from opcheck.core.report import Report
from opcheck.core.selection import Selection, Tier
from tests.dashboard.world import CASES, SUM, ScriptedRunner, change_at, done, report_of

MEAN = CASES[2]
BOTH = {"sum", "mean"}


@dataclass
class SparingRunner(ScriptedRunner):
    digests: dict = field(default_factory=lambda: {"sum": "1", "mean": "1"})
    wheels: dict = field(default_factory=dict)
    ran: list = field(default_factory=list)
    """For each run, its commit and the ops that were not spared."""

    def outcome(self, job):
        wanted, commit = job.selection, job.revision.commit
        if job.recipe.wheel:
            self.post(f"leases/{job.lease}/wheel", {"digest": self.wheels.get(commit, commit)})
        reply = self.post(f"leases/{job.lease}/ops", {"digests": self.digests}).content
        known = {case.id: case for case in report_json.loads(reply).cases} if reply else {}
        ids = [id for id in wanted.ids or CASES if wanted.keyword in id]
        ids = [id for id in ids if not wanted.ops or id.partition("/")[0] in wanted.ops]
        assert set(known) <= set(ids)
        self.ran.append((commit, {id.partition("/")[0] for id in ids if id not in known}))
        if isinstance(script := self.script.get(commit, {}), str):
            return done(Report(import_error=script)) | {"digests": self.digests}
        fresh = report_of(script, ids, wanted.repeats)
        whole = replace(fresh, cases=tuple(known.get(case.id, case) for case in fresh.cases))
        return done(whole) | {"digests": self.digests}

    def upgrade(self, **digests):
        self.digests |= digests
        self.says["suite"] = "-".join(self.digests.values())
        self.hello()

    def work(self):
        self.ran = []
        super().work()
        return self.ran


@pytest.fixture
def runner(world):
    Runner.objects.all().delete()
    world.runner = SparingRunner(says={"ops_files": True})
    return world.runner


@pytest.fixture
def judged(world, runner):
    sha = world.merge()
    runner.work()
    return sha


def test_an_edited_op_alone_is_run_again_at_a_stored_baseline(world, runner, judged):
    runner.upgrade(mean="2")
    head = world.merge()
    assert runner.work() == [(judged, {"mean"}), (head, BOTH)]
    assert [case.id for case in change_at(head).checks.get().base.report.cases] == list(CASES)


def test_a_stale_result_blames_nobody(world, runner, judged):
    runner.upgrade(sum="stricter")
    runner.script[judged] = {SUM: "wrong"}
    head = world.merge({SUM: "wrong"})
    runner.work()
    assert change_at(head).checks.get().counts == {"already_failing": 1}


def test_a_new_op_file_or_adapter_discards_only_the_ops_whose_digests_it_changes(world, runner, judged):
    Repository.objects.update(ops_file="OPS = []")
    runner.digests["mean"] = "wider"
    head = world.merge()
    assert runner.work() == [(judged, {"mean"}), (head, BOTH)]


@pytest.mark.parametrize("narrowed", [Selection(ops=("mean",)), Selection(keyword="bfloat16")])
def test_whole_results_serve_a_narrowed_check_which_stands_beside_the_whole_one(world, runner, narrowed):
    head = world.merge({SUM: "wrong"})
    runner.work()
    [check] = check_change(change_at(head), narrowed, "someone")
    assert [ops for _, ops in runner.work()] == [set(), set()]

    check.refresh_from_db()
    assert (check.verdict, len(check.head.report.cases)) == ("unchanged", 1)
    assert world.verdicts(head) == ["regression"]
    assert Reading.objects.get(of=check).narrowed


@pytest.mark.parametrize(
    ("narrowed", "lacking"), [(Selection(ops=("sum",)), {"mean"}), (Selection(keyword="bfloat16"), BOTH)]
)
def test_a_narrowed_run_serves_a_whole_one_with_the_ops_that_it_has_whole(world, runner, narrowed, lacking):
    world.configure('target = "sample"\ncatch_up = 0')
    change = change_at(world.merge())
    check_change(change, narrowed, "someone")
    runner.work()
    check_change(change)
    assert [ops for _, ops in runner.work()] == [lacking, lacking]


def test_confirming_repeats_are_never_spared(world, runner, judged):
    head = world.merge({SUM: "wrong"})
    assert runner.work() == [(head, BOTH), (judged, {"sum"}), (head, {"sum"})]


@pytest.mark.parametrize("meanwhile", ["nothing", "an upgrade", "an op file"])
def test_a_rerun_is_never_spared(world, runner, judged, meanwhile):
    if meanwhile == "an upgrade":
        runner.upgrade(mean="2")
    elif meanwhile == "an op file":
        Repository.objects.update(ops_file="OPS = []")
    rerun_change(change_at(judged), "someone")
    tasks.sweep()
    assert [ops for _, ops in runner.work()] == [BOTH, BOTH]

    runner.upgrade(mean="3")
    check_change(change_at(judged), asked_by="someone", runners=Runner.objects.all())
    assert [ops for _, ops in runner.work()] == [{"mean"}, {"mean"}]


def test_the_latest_result_is_the_one_reused(world, runner):
    flaky = world.merge({SUM: "wrong"})
    runner.work()
    runner.script[flaky] = {}
    rerun_change(change_at(flaky), "someone", failed_only=True)
    runner.work()
    runner.upgrade(mean="2")
    head = world.merge()
    assert runner.work()[0] == (flaky, {"mean"})
    assert change_at(head).checks.get().counts == {}


@pytest.mark.parametrize(
    "other", ["sandboxed", "environments", "architecture", "mode", "env", "tier", "import error"]
)
def test_nothing_is_reused_across_what_else_decides_a_result(world, runner, other):
    base = world.merge("ImportError" if other == "import error" else {})
    runner.work()
    runner.script[base] = {}
    offers = {"sandboxed": True, "environments": {"*": "two"}, "architecture": "aarch64"}
    if other in offers:
        setattr(runner, other, offers[other])
    settings = {"mode": 'mode = "compiled"', "env": "env.FAST = 1"}
    world.configure(f'target = "sample"\ncatch_up = 0\n{settings.get(other, "")}')
    runner.upgrade()
    check_change(change_at(world.merge()), Selection(Tier.FULL if other == "tier" else Tier.QUICK))
    assert runner.work()[0] == (base, BOTH)


@pytest.mark.parametrize(("rebuilt", "lacking"), [(False, {"mean"}), (True, BOTH)])
def test_a_wheels_results_go_by_its_digest(world, runner, rebuilt, lacking):
    world.configure('target = "sample"\nwheel = "/wheels/{sha}.whl"')
    base = world.merge()
    runner.work()
    runner.upgrade(mean="2")
    if rebuilt:
        runner.wheels[base] = "f" * 64
    world.merge()
    assert runner.work()[0] == (base, lacking)


def test_a_result_is_always_what_running_everything_would_give(world, runner, judged):
    """Each op's status here follows from its digest, whatever was edited and asked for before."""
    draw, change = random.Random(0), change_at(judged)
    for _ in range(8):
        runner.upgrade(**{draw.choice(sorted(BOTH)): draw.choice("123")})
        status = {
            op: ["pass", "imprecise", "error"][int(digest) - 1] for op, digest in runner.digests.items()
        }
        script = {id: status[id.partition("/")[0]] for id in CASES}
        runner.script = {change.base: script, judged: script}
        wanted = draw.choice([Selection(), Selection(ops=("sum",)), Selection(keyword="float32")])
        [check] = check_change(change, wanted, "someone", Runner.objects.all())
        runner.work()
        check.refresh_from_db()
        for side in (check.base, check.head):
            assert side.report.cases
            assert all(case.status == script[case.id] for case in side.report.cases)


def test_the_settings_keep_a_variant_to_some_ops_which_are_then_its_whole_suite(world, runner):
    world.configure('target = "sample"\nops = ["mean"]')
    head = world.merge({SUM: "wrong", MEAN: "error"})
    assert {op for _, ops in runner.work() for op in ops} == {"mean"}
    assert [move.case_id for move in change_at(head).checks.get().moves.all()] == [MEAN]
    assert not Reading.objects.filter(narrowed=True).exists()
