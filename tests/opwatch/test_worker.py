"""`opwatch worker` as a process, with the command line of the first release."""

import os
import signal
from pathlib import Path

import pytest

from opwatch.queues import QUEUES
from runner import broker
from tests import toy


def children_of(pid):
    listed = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    commands = {int(each): Path(f"/proc/{each}/cmdline").read_text().split("\0") for each in listed.split()}
    return {words[-2]: child for child, words in commands.items() if "opwatch.child" in words}


@pytest.mark.thorough
@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="it finds processes in /proc")
def test_it_serves_every_queue_and_the_old_one_and_verdicts_need_none_of_the_others(opwatch, repo):
    repo.commit("Start", {"toy.py": toy.source()})
    opwatch.ingest_toy(repo)
    repo.commit("Sent before the upgrade", {"toy.py": toy.source("None")})
    home = opwatch.folder / "home"
    sender = broker.connect(f"sqlite:///{home / 'broker.sqlite3'}")
    sender.send_task("dashboard.tasks.fetch", [1], queue="celery")

    def changes():
        return opwatch.query("SELECT count(*) FROM dashboard_change")[0][0]

    worker, scheduler = opwatch.start("worker"), opwatch.start("scheduler", OPWATCH_FETCH_SECONDS="3600")
    toy.wait_for(lambda: changes() == 2 and {each.name for each in home.glob("pulses/*")} == set(QUEUES))
    scheduler.terminate()
    children, own = children_of(worker.pid), os.nice(0)
    assert {name: os.getpriority(os.PRIO_PROCESS, pid) for name, pid in children.items()} == {
        name: min(19, own + QUEUES[name].niceness) for name in ("background", "visitors")
    }

    for pid in children.values():
        os.kill(pid, signal.SIGKILL)
    repo.commit("Sent after it", {"toy.py": toy.source("0")})
    sender.send_task("dashboard.tasks.fetch", [1], queue="verdicts")
    toy.wait_for(lambda: changes() == 3)
    toy.wait_for(lambda: len(set(children_of(worker.pid).values()) - set(children.values())) == 2)

    children = children_of(worker.pid)
    worker.terminate()
    assert worker.wait(120) == 0
    assert all(map(toy.is_gone, children.values()))
