"""A run on a CPU spreads its cases over its share of the cores."""

import os

import pytest

from dashboard.models import Check, Repository, Runner
from runner import execution
from runner.host import Host
from runner.settings import RunnerSettings
from tests import toy


@pytest.mark.parametrize(("backend", "slots", "share"), [("cpu", 2, 2), ("xpu", 1, 1)])
def test_a_run_gets_its_share_of_the_cores(world, live_server, tmp_path, monkeypatch, backend, slots, share):
    given, run_suite = [], execution.run_suite
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(5), raising=False)
    monkeypatch.setattr(
        execution, "run_suite", lambda *args, **how: given.append(how["jobs"]) or run_suite(*args, **how)
    )
    Runner.objects.all().delete()
    token = Runner.objects.create(name="real").issue_token()
    host = Host(
        RunnerSettings(url=live_server.url, token=token, backend=backend, jobs=slots, OPWATCH_HOME=tmp_path)
    )
    host.hello()
    world.merge(files={"toy.py": toy.source()})
    Check.objects.all().delete()
    world.configure(f'backend = "{backend}"\nimport_from = "."\nops = ["sum", "mean"]')
    Repository.objects.update(adapter=toy.ADAPTER)
    head = world.merge()
    host.work()
    assert (set(given), world.verdicts(head)) == ({share}, ["unchanged"])
