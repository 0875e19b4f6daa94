"""The night's fuzzing, and the finds that stay as cases."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from dashboard import tasks
from dashboard.judging import fuzzing
from dashboard.models import Attempt, Check, Find, Repository, Runner
from opcheck import suite
from opcheck.core.kinds import kinds_of
from opcheck.core.report import Report
from runner.host import Host
from runner.settings import RunnerSettings
from tests.dashboard.world import CASES, change_at, done, report_of
from tests.opcheck import toy
from tests.opcheck.test_fuzz import EXACT, count_steps

SAMPLE = 'target = "sample"\n'
FOUND = "sum/forward/float32/fuzz-v1-7"


@pytest.fixture
def night(time_machine):
    def fall(runner):
        time_machine.move_to(timezone.now() + timedelta(days=1))
        runner.hello()
        tasks.nightly()

    return fall


@pytest.mark.long
def test_a_find_is_traced_to_its_change_and_then_judges_later_ones(
    client, world, live_server, tmp_path, monkeypatch, night
):
    count_steps(monkeypatch)
    monkeypatch.setattr(suite, "kinds_of", lambda op: kinds_of(op)[:1])  # the tiers have one shape, (4, 33)
    monkeypatch.setattr(suite, "_quick_cases", suite._quick_cases.__wrapped__)
    sound, faulty = (EXACT.format(error=each) for each in ("0", "(x.size > 0 and x.shape[-1] % 2 == 0)"))
    Runner.objects.all().delete()
    token = Runner.objects.create(name="real").issue_token()
    host = Host(RunnerSettings(url=live_server.url, token=token, backend="cpu", OPWATCH_HOME=tmp_path))
    world.merge(files={"toy.py": sound})
    Check.objects.all().delete()
    Repository.objects.update(adapter=toy.ADAPTER, overrides='ops = ["sum"]\nfuzz_seconds = 0')
    host.hello()

    def merge(source):
        head = world.merge(files={"toy.py": source})
        host.work()
        return head

    merge(sound + "\nVERSION = 2\n")
    night(host)
    host.work()
    Repository.objects.update(overrides='ops = ["sum"]\nfuzz_seconds = 400')
    culprit, innocent = merge(faulty), merge(faulty + "\nVERSION = 3\n")
    assert world.verdicts(culprit, innocent) == ["unchanged"] * 2

    night(host)
    host.work()
    tasks.sweep()
    host.work()
    found = Find.objects.get().case_id
    assert world.verdicts(culprit, innocent) == ["regression", "unchanged"]
    assert [move.case_id for move in change_at(culprit).checks.get(tier="full").moves.all()] == [found]
    assert [case.id for case in Find.objects.get().run.result.report.cases] == [found]
    assert "1 found" in client.get(Find.objects.get().run.get_absolute_url()).text
    assert culprit[:7] in client.get("/r/project/case/", {"id": found}).text
    assert "def run():" in client.get("/r/project/case/repro.py", {"id": found}).text

    assert world.verdicts(merge(sound), merge(faulty)) == ["fixed", "regression"]


@pytest.fixture
def fuzzer(world):
    """The scripted runner, which now says that it fuzzes, and finds what is in its list `finds`."""
    runner, ordinary = world.runner, world.runner.outcome
    runner.says, runner.finds = {"fuzzes": True}, report_of({FOUND: "wrong"}, [FOUND]).cases
    runner.outcome = lambda job: done(Report(tuple(runner.finds))) if job.fuzzing else ordinary(job)
    runner.hello()
    return runner


def judged_day(world):
    head = world.merge()
    world.runner.work()
    world.runner.jobs.clear()
    return head


@pytest.mark.parametrize(
    ("setting", "seconds"), [("", [600]), ("fuzz_seconds = 30", [30]), ("fuzz_seconds = 0", [])]
)
def test_it_runs_once_a_night_before_the_full_tier(world, fuzzer, night, setting, seconds):
    world.configure(SAMPLE + setting)
    judged_day(world)
    night(fuzzer)
    tasks.nightly()
    fuzzer.work()
    tasks.nightly()
    fuzzer.work()
    assert [job.fuzzing and job.fuzzing.seconds for job in fuzzer.jobs] == [*seconds, None, None]
    assert fuzzer.jobs[-1].recipe.finds == [FOUND] * len(seconds)


def test_a_runner_that_cannot_fuzz_is_never_given_it_and_the_full_tier_goes_on(world, fuzzer, night):
    head = judged_day(world)
    night(fuzzer)
    fuzzer.says = {}
    fuzzer.hello()
    assert fuzzer.claim() is None
    tasks.nightly()
    fuzzer.work()
    assert [(job.selection.tier, job.fuzzing) for job in fuzzer.jobs] == [("full", None)] * 2
    assert (world.verdicts(head), Attempt.objects.active().count()) == (["unchanged"], 0)


def test_fuzzing_that_breaks_blames_nobody(client, world, fuzzer, night):
    head = judged_day(world)
    night(fuzzer)
    fuzzer.post(f"leases/{fuzzer.claim().lease}/report", {"ending": "broken", "problem": "Out of memory"})
    fuzzer.work()
    assert (Check.objects.get(tier="full").verdict, world.verdicts(head)) == ("unchanged", ["unchanged"])


def test_only_news_is_kept_and_only_so_much(world, fuzzer, night, monkeypatch):
    monkeypatch.setattr(fuzzing, "MOST_FINDS", 15)
    ids = [f"{op}/forward/float32/fuzz-v1-{seed}" for op in ("sum", "mean") for seed in range(14)]
    passing, known, *others = report_of(dict.fromkeys([*ids[1:], CASES[0]], "wrong"), [*ids, CASES[0]]).cases
    fuzzer.finds = [others.pop(), passing, replace(known, same_as=CASES[0]), *others]
    judged_day(world)
    night(fuzzer)
    fuzzer.work()
    assert [each.case_id for each in Find.objects.all()] == ids[2:12] + ids[14:19]


def test_an_admin_can_stop_a_find_or_remove_it(admin_client, world, fuzzer, night):
    judged_day(world)
    night(fuzzer)
    fuzzer.work()
    address = f"/admin/dashboard/find/{Find.objects.get().pk}"
    assert FOUND in admin_client.get("/admin/dashboard/find/").text
    assert "/r/project/case/?id=sum" in admin_client.get(f"{address}/change/").text

    admin_client.post(f"{address}/change/", {})
    judged_day(world)
    night(fuzzer)
    fuzzer.work()
    assert (fuzzer.jobs[0].fuzzing.known, fuzzer.jobs[-1].recipe.finds) == ([FOUND], [])

    admin_client.post(f"{address}/delete/", {"post": "yes"})
    tasks.nightly()
    assert not Find.objects.exists()


@pytest.mark.parametrize(("setting", "seconds"), [("", 8 * 3600), ("run_timeout = 3600", 3600)])
def test_the_full_tier_has_more_time_unless_the_settings_name_a_limit(world, night, setting, seconds):
    world.configure(SAMPLE + setting)
    world.merge()
    night(world.runner)
    world.runner.work()
    limits = {(job.selection.tier, job.recipe.run_timeout) for job in world.runner.jobs}
    assert limits == {("quick", 3600), ("full", seconds)}
