"""Full disks and hangs."""

import pytest
from django.test import Client

from opcheck.core.report import Report
from opcheck.core.selection import Selection
from opcheck.running.hangs import Hangs
from opcheck.suite import select
from runner import disk
from runner.protocol import Ending, Outcome
from tests import toy
from tests.dashboard.blame import real
from tests.dashboard.blame.seen import page
from tests.dashboard.world import done, report_of


@pytest.mark.thorough
def test_a_runner_whose_disk_fills_leaves_service_and_another_takes_the_run(world, live_server, tmp_path):
    real.use_the_toy(world)
    world.merge(files={"toy.py": toy.source()})
    cache = (
        f"open('/dev/full' if '{tmp_path}/full/' in os.getcwd() else os.devnull, 'wb', 0).write(b'kernel')"
    )
    head = world.merge(files={"toy.py": toy.source(cache)})
    full, roomy = (real.attach(name, live_server, tmp_path) for name in ("full", "roomy"))
    real.ask(head)

    full.work()
    assert page(head)[0] == "pending"
    assert "disk is full" in Client().get("/runners/").text
    roomy.work()
    assert page(head)[0] == "unchanged"


@pytest.mark.parametrize(
    "said",
    [
        {"ending": Ending.FAILED, "log": "cc1: error: closing a.o: No space left on device"},
        {"ending": Ending.BROKEN, "problem": "[Errno 122] Disk quota exceeded"},
        {"ending": Ending.DONE, "report": '{"import_error": "OperationalError: database or disk is full"}'},
    ],
)
def test_a_run_that_had_no_room_is_handed_back_and_the_runner_returns_by_itself(tmp_path, monkeypatch, said):
    own = disk.Disk(tmp_path / "not yet made")
    assert (own.vouch_for(Outcome(**said)).ending, own.fault) == (Ending.LOST, disk.FULL)
    monkeypatch.setattr(disk, "REST_SECONDS", 0)
    own.vouch_for(Outcome(**said))
    assert own.fault == ""


def test_a_disk_with_no_room_spoils_a_run_that_does_not_say_so(tmp_path, monkeypatch):
    crashed = Outcome(ending=Ending.DONE, log="The process was killed by SIGBUS")
    assert disk.Disk(tmp_path).vouch_for(crashed) == crashed
    monkeypatch.setattr(disk, "LEAST_FREE_BYTES", 2**70)
    assert disk.Disk(tmp_path).fault == disk.FULL
    assert disk.Disk(tmp_path).vouch_for(crashed).ending is Ending.LOST


def test_a_full_disk_that_a_released_runner_reports_blames_nobody(world):
    head = world.merge("OSError: [Errno 28] No space left on device")
    for _ in range(2):
        world.runner.finish(world.runner.claim())
    world.runner.script[head] = {}
    world.runner.work()
    assert [job.selection.ids for job in world.runner.jobs] == [()] * 3
    assert page(head)[0] == "unchanged"


def test_an_op_that_hangs_for_ever_is_a_regression_after_a_few_limits(world):
    cases, waits = select(Selection(ops=("layer_norm",))), []

    def hang(job):
        def run(case):
            waits.extend([job.recipe.case_timeout] * job.selection.repeats)
            return report_of({case.id: "timeout"}, [case.id], job.selection.repeats).cases[0]

        wanted = [case for case in cases if case.id in job.selection.ids or not job.selection.ids]
        return done(Report(tuple(Hangs().results(wanted, run))))

    def answer(job):
        return done(report_of({}, job.selection.ids or [case.id for case in cases], job.selection.repeats))

    world.runner.script[world.repo.head] = answer
    hung = world.merge(hang)
    world.runner.work()
    verdict, words = page(hung)
    assert (verdict, "layer_norm kept hanging" in words, sum(waits)) == ("regression", True, 9 * 60)

    mended = world.merge(answer)
    world.runner.work()
    assert page(mended)[0] == "fixed"
