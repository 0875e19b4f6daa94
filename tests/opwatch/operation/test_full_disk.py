"""The server's own disk. `tests/opwatch/test_serve_full_disk.py` fills a real one."""

import json
import os
import secrets
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from uuid import uuid4

import httpx
import pytest
from django.db import connection

from dashboard import tasks
from dashboard.models import Attempt
from opwatch.diagnoses import diagnose
from runner import disk
from runner.client import Server, ServerError
from runner.protocol import Ending, Outcome
from tests.dashboard.world import done, expire_leases, report_of
from tests.opwatch.operation.test_metrics import scrape


@contextmanager
def database_without_room():
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            begin, end = "PRAGMA max_page_count = 1", "PRAGMA max_page_count = 1000000000"
            cursor.execute("VACUUM")
        else:
            begin = """CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN RAISE disk_full; END';
                CREATE TRIGGER no_room BEFORE UPDATE ON dashboard_attempt EXECUTE FUNCTION no_room()"""
            end = "DROP FUNCTION no_room CASCADE"
        cursor.execute(begin)
        try:
            yield
        finally:
            cursor.execute(end)


@pytest.mark.parametrize("unit", ["BYTES", "FILES"])
def test_the_probe_the_doctor_and_the_metrics_warn_and_then_name_it(world, client, monkeypatch, unit):
    def said():
        ready, metrics = client.get("/readyz"), scrape(client)
        doctor = [each.state for each in diagnose() if each.subject == "disk"]
        return (
            ready.status_code,
            ready.json().get("disk"),
            doctor,
            metrics["disk_low",],
            metrics["disk_full",],
        )

    world.merge()
    monkeypatch.setattr(os, "statvfs", lambda _: os.statvfs_result([4096, 4096, *[10**6] * 6, 0, 255]))
    assert said() == (200, None, [], 0, 0)
    assert [scrape(client)[name, "home"] for name in ("disk_free_bytes", "disk_free_inodes")] == [4096e6, 1e6]
    monkeypatch.setattr(disk, f"LOW_{unit}", 2**40)
    assert said() == (200, "low", ["note"], 1, 0)
    assert world.runner.claim()
    monkeypatch.setattr(disk, f"LEAST_FREE_{unit}", 2**40)
    assert said() == (503, "full", ["fault"], 1, 1)
    assert world.runner.claim() is None


@pytest.mark.both_databases
def test_a_report_that_finds_no_room_keeps_its_lease_and_counts_later(world, client, settings):
    head = world.merge()
    job, abandoned = world.runner.claim(), world.runner.claim()
    path, outcome = f"leases/{job.lease}/report", done(report_of({}), log=secrets.token_hex(50_000))
    world.runner.client.raise_request_exception = False
    with database_without_room():
        reply = world.runner.post(path, outcome)
    assert (reply.status_code, reply["Retry-After"]) == (503, "5")
    assert "disk is full" in reply.json()["detail"]
    assert client.get("/readyz").json()["disk"] == "full"

    expire_leases()
    tasks.sweep()
    assert world.runner.post(path, outcome).status_code == 204
    assert Attempt.objects.get(lease=abandoned.lease).state == "running"

    os.utime(settings.OPWATCH_HOME / "disk-was-full", (0, 0))
    tasks.sweep()
    assert Attempt.objects.get(lease=abandoned.lease).state == "lost"
    world.runner.work()
    assert (world.verdicts(head), client.get("/readyz").status_code) == (["unchanged"], 200)


@pytest.mark.parametrize(("headers", "delivered"), [({"Retry-After": "5"}, True), ({}, False)])
def test_a_runner_keeps_its_report_for_as_long_as_the_server_asks(headers, delivered):
    refusals = [httpx.Response(503, headers=headers, json={"detail": "Full."}) for _ in range(100)]
    taken = []

    def answer(request):
        if refusals:
            return refusals.pop()
        taken.append(json.loads(request.content)["log"])
        return httpx.Response(204)

    server = Server("http://127.0.0.1:1", "a-token", httpx.MockTransport(answer))
    server.hurry = SimpleNamespace(wait=lambda _: False)
    with suppress(ServerError):
        server.report(uuid4(), Outcome(ending=Ending.DONE, log="six hours of building"))
    assert taken == ["six hours of building"] * delivered
