"""The production stack, as docker-compose.yml describes it: separate processes, PostgreSQL and Redis."""

import json
import shutil
import subprocess

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests import toy
from tests.bot.stand_in import signed
from tests.servers import NotInstalled
from tests.stack import Stack

QUICK = {"OPWATCH_FETCH_SECONDS": "1", "OPWATCH_SWEEP_SECONDS": "1", "OPWATCH_LEASE_SECONDS": "20"}
BUILD_SECRET = "a-secret-of-the-build"


@pytest.fixture
def stack(tmp_path):
    try:
        with Stack(tmp_path, **QUICK) as started:
            yield started
    except NotInstalled as reason:
        pytest.skip(str(reason))


def sandbox():
    """The bundled runner's own, where this host allows it."""
    probe = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]
    works = shutil.which("bwrap") and subprocess.run(probe, capture_output=True).returncode == 0
    return {} if works else {"OPWATCH_RUNNER_SANDBOX": ""}


def verdicts(stack):
    return [row[0] for row in stack.query("SELECT verdict FROM dashboard_change ORDER BY id")[1:]]


def samples(stack, name):
    families = text_string_to_metric_families(stack.http.get("/metrics").text)
    return {
        tuple(each.labels.values()): each.value
        for family in families
        for each in family.samples
        if each.name == name
    }


def test_from_the_first_start_to_a_graceful_stop(stack, repo, tmp_path):
    assert "no issues (0 silenced)" in stack.run("check", "--deploy", "--fail-level", "WARNING").stdout
    stack.up()
    [token] = stack.issue_tokens("remote")
    stack.start("runner", **sandbox())
    # Another host has the address and a token, and no way to the broker.
    stack.start(
        "remote",
        "runner",
        OPWATCH_RUNNER_TOKEN=token,
        OPWATCH_RUNNER_BROKER_URL="redis://127.0.0.1:1",
        **sandbox(),
    )
    repo.commit("Start", {"toy.py": toy.source()})
    (tmp_path / "adapter.py").write_text(toy.ADAPTER)
    (tmp_path / "opwatch.toml").write_text(f'{toy.SETTINGS}env = {{HUB_TOKEN = "{BUILD_SECRET}"}}')
    assert stack.run("ingest", repo.path, "--config", "opwatch.toml").returncode == 0
    for name in ("worker", "scheduler", "runner"):
        toy.wait_for(lambda name=name: stack.is_healthy(name))
    toy.wait_for(lambda: stack.is_healthy("remote", "runner"))

    with stack.brokers["wake-broker"].client() as wake_broker:

        def waiting_runners():
            return [each for each in wake_broker.client_list() if each["cmd"] == "brpop"]

        toy.wait_for(waiting_runners)
        repo.commit("Leak (#1)", {"toy.py": toy.source("raise ValueError(os.environ['HUB_TOKEN'])")})
        toy.wait_for(lambda: verdicts(stack) == ["regression"], 300)
        page = stack.http.get("/r/project/pull/1/", follow_redirects=True).text
        assert ("ValueError: ***" in page, BUILD_SECRET in page) == (True, False)

        stack.postgres.restart()
        for each in stack.brokers.values():
            each.stop()
        body, headers = signed("ping", {}, secret=stack.variables["OPWATCH_GITHUB_WEBHOOK_SECRET"])
        assert stack.http.post("/github/webhook", content=body, headers=headers).status_code == 202
        ready = stack.http.get("/readyz")
        assert (ready.status_code, ready.json()["database"], ready.json()["broker"]) == (503, "ok", "down")
        for each in stack.brokers.values():
            each.start()
        toy.wait_for(lambda: stack.query("SELECT count(handled_at) FROM bot_delivery") == [(1,)])
        toy.wait_for(waiting_runners)

        revocation = (
            "from dashboard.queue import leases; leases.revoke(Runner.objects.get(name='bundled-cpu'), '')"
        )
        stack.python(revocation)
        assert stack.processes["runner"].wait(120) == 2
        assert not waiting_runners()

    repo.commit("Mend (#2)", {"toy.py": toy.source()})
    toy.wait_for(lambda: verdicts(stack) == ["regression", "fixed"], 300)
    assert samples(stack, "opwatch_changes")["project", "fixed"] == 1

    repo.commit("Hang (#3)", {"toy.py": toy.source("time.sleep(999)")})
    toy.wait_for(lambda: samples(stack, "opwatch_runs_running") == {("cpu", "project"): 1})
    assert stack.stop("remote") + stack.stop("web", "worker", "scheduler") == [0] * 4
    assert stack.query("SELECT state FROM dashboard_attempt ORDER BY id")[-2:] == [("lost",), ("queued",)]

    password = (tmp_path / "volumes" / "server" / "admin-password").read_text()
    secrets = [
        value for key, value in stack.variables.items() if key.endswith(("PASSWORD", "TOKEN", "SECRET"))
    ]
    logs = {name: stack.log(name) for name in stack.processes}
    assert not [each for each in (*secrets, token, password, BUILD_SECRET) if each in "".join(logs.values())]
    records = [
        json.loads(line)
        for name in ("web", "worker", "scheduler", "remote")
        for line in logs[name].splitlines()
        if line and "Warm shutdown" not in line  # Celery's signal handler cannot log
    ]
    assert {"regression", "fixed"} <= {record.get("verdict") for record in records}
