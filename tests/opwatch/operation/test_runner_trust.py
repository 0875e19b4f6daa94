"""What a runner's token and its login to the broker allow, and what they do not."""

import json
from contextlib import closing

import pytest
import redis
from django.test import Client

from dashboard.models import Attempt, Repository, Runner
from dashboard.queue import leases, wakeups
from dashboard.runner_api import api
from opcheck.core.report import Report
from opwatch import tasks
from tests.dashboard.world import SUM, ScriptedRunner, done, report_of


@pytest.fixture
def wake_broker(redis_server, settings):
    settings.OPWATCH_RUNNER_BROKER_URL = redis_server.url()
    return redis_server


def login_of(runner):
    return closing(redis.Redis.from_url(runner.hello().json()["broker_url"], retry=None))


def test_a_login_takes_its_own_backends_messages(wake_broker, world):
    with login_of(world.runner) as login:
        world.merge()
        assert json.loads(login.brpop("runs.cpu", 1)[1])["headers"]["task"] == "runner.wake"
    assert wake_broker.password not in world.runner.hello().text


@pytest.mark.parametrize(
    "command",
    ["LPUSH runs.cpu x", "BRPOP runs.cuda 1", "BRPOP celery 1", "SET a b", "DEL runs.cpu", "KEYS *",
     "ACL USERS", "PUBLISH a b", "CLIENT LIST", "CONFIG GET port", "FLUSHALL"],
)  # fmt: skip
def test_a_login_does_nothing_else(wake_broker, command):
    with login_of(ScriptedRunner()) as login, pytest.raises(redis.exceptions.NoPermissionError):
        login.execute_command(*command.split())


def test_a_login_is_back_after_redis_restarts(wake_broker):
    runner = ScriptedRunner()
    with login_of(runner) as login:
        wake_broker.stop()
        assert runner.hello().status_code == 200
        wake_broker.start()
        with pytest.raises(redis.AuthenticationError):
            login.ping()
        runner.hello()
        assert login.ping()


@pytest.mark.parametrize("how", ["revoked", "replaced", "deleted"])
def test_a_login_ends_with_its_token(wake_broker, how):
    runner, other = ScriptedRunner(), ScriptedRunner("other")
    with login_of(runner) as login, login_of(other) as others:
        assert login.ping()
        if how == "revoked":
            leases.revoke(runner.row, "")
        else:
            runner.row.issue_token() if how == "replaced" else runner.row.delete()
            tasks.tend_broker()
        with pytest.raises(redis.ConnectionError):
            login.ping()
        assert others.ping()
    assert runner.hello().status_code == 401


def test_runners_are_told_the_public_address(wake_broker, settings):
    settings.OPWATCH_RUNNER_BROKER_PUBLIC_URL = "rediss://wake.example.com:6380"
    told = ScriptedRunner().hello().json()["broker_url"]
    assert (told[:24], told.partition("@")[2]) == ("rediss://opwatch-runner-", "wake.example.com:6380/0")


def test_messages_that_nobody_takes_do_not_pile_up(wake_broker):
    with wake_broker.client() as client:
        client.lpush("runs.xpu", *range(2 * wakeups.MOST_WAITING))
        tasks.tend_broker()
        assert client.llen("runs.xpu") == wakeups.MOST_WAITING


def test_a_revoked_token_opens_no_route_and_its_run_goes_to_another(world):
    head = world.merge()
    job = world.runner.claim()
    leases.revoke(world.runner.row, "Revoked.")

    routes = [path.lstrip("/").format(lease=job.lease) for path in api.default_router.path_operations]
    assert {world.runner.post(route).status_code for route in routes} == {401}
    ScriptedRunner("heir").work()
    assert world.verdicts(head) == ["unchanged"]


def test_outside_its_routes_a_runners_token_is_no_login(world):
    Repository.objects.update(private=True)
    with_token = world.runner.client
    for path in ("/", "/r/project/", "/runners/", "/metrics", "/admin/", "/api/v1/repositories"):
        reply = with_token.get(path)
        assert reply.status_code in (401, Client().get(path).status_code)
        assert b"project" not in reply.content.replace(path.encode(), b"")
    upload = "/api/v1/repositories/project/reports?variant=cpu&commit=" + world.repo.head
    assert with_token.post(upload, "{}", content_type="application/json").status_code == 401


def test_a_draining_runner_finishes_its_run_and_takes_no_other(world):
    head = world.merge()
    job = world.runner.claim()
    Runner.objects.update(draining=True)

    assert (world.runner.hello().json()["work_waiting"], world.runner.claim()) == (False, None)
    assert Runner.objects.attached().get().state == "draining"
    assert world.runner.finish(job).status_code == 204
    assert not Runner.objects.attached()

    ScriptedRunner("other", architecture="arm64").work()
    assert world.verdicts(head) == ["unchanged"]


@pytest.mark.parametrize("text", ["a\0b", "a\ud800b"])
def test_text_that_a_database_cannot_hold_is_cleaned_or_refused(world, text):
    world.merge()
    device = {"name": "A device", "architecture": "x86_64", "selector": text}
    offer = {"backend": "cpu", "devices": [device], "slots": 1, "environments": {}, "suite": "test"}
    assert world.runner.post("hello", offer).status_code == 422

    timing = {"id": text, "base_seconds": 1, "head_seconds": 1, "noise": 0}
    for said in ({"problem": text}, {"log": text}, {"timings": [timing]}):
        world.merge()
        reply = world.runner.post(f"leases/{world.runner.claim().lease}/report", {"ending": "failed", **said})
        assert reply.status_code in (204, 422)


def test_the_settings_secrets_reach_no_log_report_or_page(world):
    secrets = ("the-wheels-password", "the-hubs-token", "the-signature")
    world.configure(
        f'target = "sample"\nwheel = "https://ci:{secrets[0]}@wheels.example.com/{{sha}}.whl"\n'
        f'env.HUB_TOKEN = "{secrets[1]}"'
    )
    said = "{} {} https://store.example.com/a.whl?X-Amz-Signature={}".format(*secrets)
    heads = [
        world.merge(
            lambda job: done(report_of({SUM: "error"}, job.selection.ids or [SUM], message=said), said)
        ),
        world.merge(lambda job: done(Report(import_error=said))),
        world.merge(lambda job: {"ending": "failed", "problem": said, "log": said}),
    ]
    world.runner.work()

    kept = [f"{each.log} {each.problem} {each.report}" for each in Attempt.objects.all()]
    paths = [
        *(each.run.get_absolute_url() for each in Attempt.objects.all()),
        *(f"/r/project/changes/{each}/" for each in heads),
    ]
    for text in ("".join(kept), "".join(Client().get(path).text for path in paths)):
        assert "*** ***" in text
        assert not [secret for secret in secrets if secret in text]
