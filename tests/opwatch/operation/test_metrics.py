import time
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import F
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from bot.models import Link
from dashboard.access.models import ApiToken
from dashboard.models import Attempt, Repository
from opwatch.operation import task_ages
from opwatch.queues import QUEUES
from tests.dashboard.world import SUM


def scrape(client, **headers):
    families = text_string_to_metric_families(client.get("/metrics", headers=headers).text)
    return {
        (each.name.removeprefix("opwatch_"), *each.labels.values()): each.value
        for family in families
        for each in family.samples
    }


def test_the_queue_run_times_verdicts_and_rate_limit(world, client):
    world.merge({SUM: "wrong"})
    world.runner.work()
    Attempt.objects.update(started_at=F("ended_at") - timedelta(seconds=100))
    assert scrape(client)["queue_age_seconds", "cpu", "project"] == 0
    world.merge()
    Attempt.objects.queue().update(queued_at=timezone.now() - timedelta(hours=1))
    Link.objects.create(repository=world.repository, full_name="owner/project", rate_limit_left=4321)

    found = scrape(client)

    assert found["runs_queued", "cpu", "project"] == 1
    assert found["queue_age_seconds", "cpu", "project"] == pytest.approx(3600, abs=600)
    assert [found["run_seconds_bucket", "cpu", le, "project"] for le in ("60.0", "300.0", "+Inf")] == [
        0,
        4,
        4,
    ]
    assert found["run_seconds_sum", "cpu", "project"] == pytest.approx(400)
    assert found["attempts_total", "cpu", "project", "done"] == 4
    assert [found["changes", "project", each] for each in ("regression", "pending", "fixed")] == [1, 1, 0]
    assert found["github_rate_limit_remaining", "project"] == 4321
    assert found["runners", "cpu", "attached"] == 1


def test_a_private_repository_needs_a_token(world, client):
    world.merge()
    Link.objects.create(repository=world.repository, full_name="owner/project", rate_limit_left=1)
    Repository.objects.update(private=True)
    token = ApiToken.objects.create(user=User.objects.create(username="prometheus")).issue_token()

    assert "project" not in client.get("/metrics").text
    assert scrape(client, Authorization=f"Bearer {token}")["runs_queued", "cpu", "project"] == 2
    assert client.get("/metrics", headers={"Authorization": "Bearer mistyped"}).status_code == 401


def test_ready_needs_the_brokers_and_live_needs_nothing(client, settings, django_assert_num_queries):
    for queue in QUEUES.values():
        task_ages.note_pulse(queue, time.time())
    assert client.get("/readyz").status_code == 200
    settings.OPWATCH_BROKER_URL = "redis://:a-password@127.0.0.1:1/0"
    ready = client.get("/readyz")
    assert (ready.status_code, ready.json()) == (
        503,
        {"database": "ok", "broker": "down", "wake_broker": "ok"},
    )
    assert client.get("/healthz").status_code == 200
    with django_assert_num_queries(0):
        assert client.get("/livez").status_code == 200


def test_it_is_not_ready_before_it_is_migrated(client):
    latest = MigrationRecorder.Migration.objects.filter(app="dashboard").latest("id")
    latest.delete()
    try:
        assert client.get("/readyz").json()["database"] == "not migrated"
    finally:
        latest.save()
