"""Full disks and hangs, on real runners."""

import pytest
from django.test import Client

from runner import disk
from runner.protocol import Ending, Outcome
from tests import toy
from tests.dashboard.blame import real
from tests.dashboard.blame.seen import page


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
