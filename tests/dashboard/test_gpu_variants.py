"""What a GPU variant adds to a change. The runners here are scripted: no GPU is involved."""

from datetime import timedelta

import pytest
from django.utils import timezone

from dashboard import tasks
from dashboard.config import load_config
from dashboard.coverage import narrowing
from dashboard.insights.models import Reading
from dashboard.models import Check
from opcheck.core.errors import BadInput
from opcheck.core.selection import Tier
from tests.dashboard.world import CASES, SUM, ScriptedRunner, change_at, done, report_of

CUDA = 'target = "sample"\n[variants.cuda]\n'


@pytest.fixture
def gpu(world):
    return ScriptedRunner("nvidia", "cuda", "sm_90", tiers=tuple(Tier))


def beyond_quick(runner):
    return sorted({(job.selection.tier, *job.selection.ops) for job in runner.jobs} - {("quick",)})


@pytest.mark.parametrize(
    ("setting", "tiers", "run"),
    [
        ("", tuple(Tier), [("model",)]),
        ('model = ["sum"]', tuple(Tier), [("model", "sum")]),
        ("model = false", tuple(Tier), []),
        ('large = ["sum"]', tuple(Tier), [("large", "sum"), ("model",)]),
        ("", (), [("large",)]),
        ("large = false", (), []),
    ],
)
def test_a_gpu_runs_the_model_tier_on_every_change_or_the_large_one_if_it_lacks_that(
    world, setting, tiers, run
):
    gpu = ScriptedRunner("nvidia", "cuda", "sm_90", tiers=tiers)
    world.configure(CUDA + setting)
    head = world.merge()
    gpu.work()
    world.runner.work()

    assert beyond_quick(gpu) == run
    assert {(job.selection.tier, job.against) for job in world.runner.jobs} == {("quick", None)}
    assert world.verdicts(head) == ["unchanged"]


def test_the_model_tier_goes_only_to_a_runner_that_offers_it(world):
    earlier = ScriptedRunner("earlier", "cuda", "sm_90")
    world.configure(CUDA + "model = true")
    head = world.merge()
    world.runner.work()
    earlier.work()
    assert Check.objects.get(tier="model").reason == "No cuda runner that offers the model tier is attached."

    later = ScriptedRunner("later", "cuda", "sm_90", tiers=tuple(Tier))
    tasks.sweep()
    earlier.work()
    assert (beyond_quick(earlier), world.verdicts(head)) == ([], ["pending"])
    later.work()
    assert (beyond_quick(later), world.verdicts(head)) == ([("model",)], ["unchanged"])


@pytest.mark.parametrize(("setting", "nights"), [("", 1), ("large = false", 0)])
def test_the_large_tier_runs_once_a_night(world, gpu, time_machine, setting, nights):
    world.configure(CUDA + setting)
    head = world.merge()
    time_machine.move_to(timezone.now() + timedelta(days=1))
    gpu.hello()
    tasks.nightly()
    assert (
        list(Check.objects.filter(tier="large").values_list("variant", "change__head__sha"))
        == [("cuda", head)] * nights
    )


@pytest.mark.parametrize("tier", ["large", "model"])
def test_an_op_that_opcheck_lacks_is_refused(tier):
    with pytest.raises(BadInput, match="no op 'summ'"):
        load_config("custom", f'{tier} = ["summ"]')


def test_a_slowdown_stands_beside_the_verdict_which_does_not_wait_for_it(client, world, gpu):
    world.configure(CUDA + "model = false")
    timing = {"base_seconds": 1e-4, "noise": 0.05, "reference_seconds": 6e-5}
    gpu.timings = [
        timing | {"id": SUM, "head_seconds": 1.5e-4},
        timing | {"id": "steady", "head_seconds": 1.04e-4},
    ]
    base, head = world.repo.head, world.merge()
    world.runner.work()
    for _ in range(2):
        gpu.finish(gpu.claim())
    assert world.verdicts(head) == ["unchanged"]

    gpu.work()

    assert (gpu.jobs[-1].against.commit, gpu.jobs[-1].revision.commit) == (base, head)
    assert world.verdicts(head) == ["unchanged"]
    page = client.get(change_at(head).get_absolute_url()).text
    assert all(text in page for text in ("1 of 2 slower", "+50%", "40%"))


def test_a_runner_that_fails_its_self_test_gets_no_run_and_nobody_is_blamed(client, world, gpu):
    world.configure(CUDA)
    head = world.merge()
    gpu.fault = "The reference kernels are wrong"
    gpu.hello()
    tasks.sweep()

    assert gpu.claim() is None
    assert world.verdicts(head) == ["pending"]
    assert {check.reason for check in Check.objects.filter(variant="cuda")} == {"No cuda runner is attached."}
    assert gpu.fault in client.get("/runners/").text


def test_the_list_has_a_column_for_each_variant(client, world, gpu):
    world.configure(CUDA + "[variants.rocm]")
    gpu.script[world.merge()] = {SUM: "wrong"}
    gpu.work()
    world.runner.work()
    page = client.get("/r/project/").context
    assert dict(zip(page["variants"], page["rows"][0].by_variant, strict=True)) == {
        "cpu": "unchanged",
        "cuda": "regression",
        "rocm": "pending",
    }


def test_each_tier_is_reproduced_by_a_command_that_takes_its_cases(client, world, gpu):
    world.configure(CUDA + "large = true")
    gpu.script[head := world.merge()] = {SUM: "wrong"}
    gpu.work()
    page = client.get(change_at(head).get_absolute_url()).text
    for command in ("repro", "run --tier large -k", "run --tier model -k"):
        assert f"opcheck {command} {SUM} --target sample --device cuda" in page


def merge_touching(world, ops):
    source = "".join(f"def {op}(x):\n    return x\n" for op in ops)
    return world.merge(files={"framework.py": source})


@pytest.mark.parametrize(
    ("setting", "touched", "run"),
    [
        ("", ["sum", "mean"], [("large", "mean", "sum")]),
        ("", [], []),
        ('ops = ["sum", "exp"]', ["sum", "mean"], [("large", "sum")]),
        ('ops = ["exp"]', ["sum", "mean"], []),
        ("large = true", ["sum", "mean"], [("large",)]),
        ('large = ["exp"]', ["sum", "mean"], [("large", "exp")]),
        ("large = false", ["sum", "mean"], []),
    ],
)
def test_the_large_tier_runs_for_the_ops_that_a_change_touches(world, gpu, setting, touched, run):
    world.configure(f"{CUDA}model = false\n{setting}")
    head = merge_touching(world, touched)
    gpu.work()
    world.runner.work()
    assert [each for each in beyond_quick(gpu) if each[0] == "large"] == run
    assert Check.objects.filter(tier="large").count() == len(run)
    assert world.verdicts(head) == ["unchanged"]


@pytest.mark.parametrize("status", ["skipped", "unsupported"])
def test_touched_ops_that_the_device_cannot_run_say_so_and_leave_the_verdict(client, world, gpu, status):
    def outcome(job):
        return done(report_of(dict.fromkeys(CASES, status) if job.selection.tier == "large" else {}))

    world.configure(f"{CUDA}speed = false")
    base, head = world.repo.head, merge_touching(world, ["sum", "mean"])
    gpu.script = {base: outcome, head: outcome}
    gpu.work()
    world.runner.work()
    assert (Check.objects.get(tier="large").verdict, world.verdicts(head)) == ("not_run", ["unchanged"])
    assert "No case gave values" in client.get(change_at(head).get_absolute_url()).text


def test_a_change_has_no_verdict_until_its_touched_ops_are_known(world, gpu, monkeypatch):
    world.configure(CUDA)
    with monkeypatch.context() as lost:
        lost.setattr(narrowing.narrow, "delay", lambda _: None)
        head = merge_touching(world, [])
        gpu.work()
        world.runner.work()
    assert world.verdicts(head) == ["pending"]
    tasks.sweep()
    assert world.verdicts(head) == ["unchanged"]


def test_the_night_runs_the_whole_large_tier_beside_the_touched_ops(world, gpu, time_machine):
    world.configure(CUDA)
    merge_touching(world, ["sum", "mean"])
    time_machine.move_to(timezone.now() + timedelta(days=1))
    gpu.hello()
    tasks.nightly()
    gpu.work()
    own = Reading.objects.filter(lane__tier="large", baseline=False)
    assert {str(each.of): each.narrowed for each in own} == {
        "cuda, large, only mean and sum": True,
        "cuda, large": False,
    }


def test_a_variant_kept_to_ops_of_its_own_gets_no_tier_that_may_have_no_cases_of_them():
    variant = load_config("custom", 'ops_file = "ops.py"\nops = ["double"]').variants["cpu"]
    assert (variant.routine_tiers("cuda"), variant.nightly_tiers("cuda")) == ([Tier.QUICK], [Tier.FULL])
